#include "textflag.h"

// The kernels keep only each point's least distance so far, not whose it is, and
// store it as they go. That trail never rises, so the number of its entries above
// its last is the index of the first nearest centre. Counting them afterwards
// can use any vector port; a compare and a blend in the main loop cannot, and
// lengthen its chain of dependencies.
//
// Subtraction, addition and minimum share two ports on Zen 3, and multiplication
// has the other two. Some additions are therefore done as x*1 + y by the
// multipliers, which rounds exactly as x + y does.
//
// VMINPD's first operand is always the minimum so far, because that is the one
// it keeps when the other is NaN.

DATA infinity<>+0(SB)/8, $0x7ff0000000000000
GLOBL infinity<>(SB), RODATA|NOPTR, $8
DATA one<>+0(SB)/8, $0x3ff0000000000000
GLOBL one<>(SB), RODATA|NOPTR, $8

// COUNT adds one to each lane of count where the trail after AX is above least.
// Distances are never negative, so their bits order as they do.
#define COUNT(vector, least, count) \
	VMOVDQU  (32*vector)(AX), Y8; \
	VPCMPGTQ least, Y8, Y8;       \
	VPSUBQ   Y8, count, count

// NARROW stores two vectors of counts as eight int32s.
#define NARROW(a, b, result) \
	VSHUFPS $0x88, b, a, a; \
	VPERMQ  $0xd8, a, a;    \
	VMOVDQU a, result

// MEASURE lowers the minima Y4 and Y5 of the eight points in Y0-Y3 by their
// distances to one centre of the group at BX.
#define MEASURE(centre) \
	VBROADCASTSD (8*centre)(BX), Y8;    \
	VBROADCASTSD (8*centre+32)(BX), Y9; \
	VSUBPD       Y8, Y0, Y6;            \
	VSUBPD       Y9, Y1, Y7;            \
	VSUBPD       Y8, Y2, Y8;            \
	VSUBPD       Y9, Y3, Y9;            \
	VMULPD       Y6, Y6, Y6;            \
	VMULPD       Y7, Y7, Y7;            \
	VMULPD       Y8, Y8, Y8;            \
	VMULPD       Y9, Y9, Y9;            \
	VFMADD231PD  Y15, Y7, Y6;           \
	VFMADD231PD  Y15, Y9, Y8;           \
	VMINPD       Y4, Y6, Y4;            \
	VMINPD       Y5, Y8, Y5

// func nearestGroupAVX2(xs, ys *float64, n int, groups []float64, trail, least *float64, nearest *int32)
//
// Here the trail has an entry for each group, not each centre.
TEXT ·nearestGroupAVX2(SB), NOSPLIT, $0-72
	MOVQ         xs+0(FP), SI
	MOVQ         ys+8(FP), DI
	MOVQ         groups_base+24(FP), R8
	MOVQ         groups_len+32(FP), R9
	MOVQ         trail+48(FP), R10
	MOVQ         least+56(FP), R11
	MOVQ         nearest+64(FP), DX
	LEAQ         (R10)(R9*8), R9       // an entry is as long as a group
	VBROADCASTSD infinity<>(SB), Y14
	VBROADCASTSD one<>(SB), Y15
	XORL         CX, CX

points:
	VMOVUPD (SI)(CX*8), Y0
	VMOVUPD (DI)(CX*8), Y1
	VMOVUPD 32(SI)(CX*8), Y2
	VMOVUPD 32(DI)(CX*8), Y3
	VMOVAPD Y14, Y4
	VMOVAPD Y14, Y5
	MOVQ    R8, BX
	MOVQ    R10, AX
	PCALIGN $64

group:
	MEASURE(0)
	MEASURE(1)
	MEASURE(2)
	MEASURE(3)
	VMOVUPD Y4, (AX)
	VMOVUPD Y5, 32(AX)
	ADDQ    $64, BX
	ADDQ    $64, AX
	CMPQ    AX, R9
	JB      group

	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1
	MOVQ  R10, AX

count:
	COUNT(0, Y4, Y0)
	COUNT(1, Y5, Y1)
	ADDQ $64, AX
	CMPQ AX, R9
	JB   count

	NARROW(Y0, Y1, (DX)(CX*4))

	// An infinite minimum becomes a NaN, which no centre matches.
	VPCMPEQQ Y14, Y4, Y6
	VPCMPEQQ Y14, Y5, Y7
	VPOR     Y6, Y4, Y4
	VPOR     Y7, Y5, Y5
	VMOVUPD  Y4, (R11)(CX*8)
	VMOVUPD  Y5, 32(R11)(CX*8)
	ADDQ     $8, CX
	CMPQ     CX, n+16(FP)
	JB       points
	VZEROUPPER
	RET

// LOWER lowers eight points' minima by their distances to the centre in Z16 and Z17.
#define LOWER(x, y, least) \
	VSUBPD Z16, x, Z18;   \
	VSUBPD Z17, y, Z19;   \
	VMULPD Z18, Z18, Z18; \
	VMULPD Z19, Z19, Z19; \
	VADDPD Z19, Z18, Z18; \
	VMINPD least, Z18, least

// WIDE does that for the 32 points in Z0-Z7 and one centre of the group at BX.
#define WIDE(centre) \
	VBROADCASTSD (8*centre)(BX), Z16;    \
	VBROADCASTSD (8*centre+32)(BX), Z17; \
	LOWER(Z0, Z1, Z8);                   \
	LOWER(Z2, Z3, Z9);                   \
	LOWER(Z4, Z5, Z10);                  \
	LOWER(Z6, Z7, Z11)

// NOTE gives the group's number, in Z12, to the points whose minima it has lowered.
#define NOTE(least, before, group) \
	VPCMPUQ   $1, before, least, K1; \
	VMOVDQA64 Z12, K1, group;        \
	VMOVAPD   least, before

#define BEGIN(vector, x, y, least, before, group) \
	VMOVUPD (64*vector)(SI)(CX*8), x; \
	VMOVUPD (64*vector)(DI)(CX*8), y; \
	VMOVAPD Z14, least;               \
	VMOVAPD Z14, before;              \
	VPXORQ  group, group, group

// An infinite minimum becomes a NaN, which no centre matches.
#define FINISH(vector, least, group) \
	VPMOVQD   group, (32*vector)(DX)(CX*4); \
	VPCMPEQQ  Z14, least, K1;               \
	VMOVDQA64 Z13, K1, least;               \
	VMOVUPD   least, (64*vector)(R11)(CX*8)

// func nearestGroupAVX512(xs, ys *float64, n int, groups []float64, least *float64, nearest *int32)
//
// Mask registers make a trail needless.
TEXT ·nearestGroupAVX512(SB), NOSPLIT, $0-64
	MOVQ         xs+0(FP), SI
	MOVQ         ys+8(FP), DI
	MOVQ         groups_base+24(FP), R8
	MOVQ         groups_len+32(FP), R9
	MOVQ         least+48(FP), R11
	MOVQ         nearest+56(FP), DX
	LEAQ         (R8)(R9*8), R9
	VBROADCASTSD infinity<>(SB), Z14
	VPTERNLOGQ   $0xff, Z13, Z13, Z13 // all ones: -1, and a NaN
	XORL         CX, CX

points:
	BEGIN(0, Z0, Z1, Z8, Z20, Z24)
	BEGIN(1, Z2, Z3, Z9, Z21, Z25)
	BEGIN(2, Z4, Z5, Z10, Z22, Z26)
	BEGIN(3, Z6, Z7, Z11, Z23, Z27)
	VPXORQ  Z12, Z12, Z12
	MOVQ    R8, BX
	PCALIGN $64

group:
	WIDE(0)
	WIDE(1)
	WIDE(2)
	WIDE(3)
	NOTE(Z8, Z20, Z24)
	NOTE(Z9, Z21, Z25)
	NOTE(Z10, Z22, Z26)
	NOTE(Z11, Z23, Z27)
	VPSUBQ Z13, Z12, Z12
	ADDQ   $64, BX
	CMPQ   BX, R9
	JB     group

	FINISH(0, Z8, Z24)
	FINISH(1, Z9, Z25)
	FINISH(2, Z10, Z26)
	FINISH(3, Z11, Z27)
	ADDQ $32, CX
	CMPQ CX, n+16(FP)
	JB   points
	VZEROUPPER
	RET

// func nearestInGroupAVX2(xs, ys *float64, n int, groups, least *float64, nearest *int32)
TEXT ·nearestInGroupAVX2(SB), NOSPLIT, $0-48
	MOVQ xs+0(FP), SI
	MOVQ ys+8(FP), DI
	MOVQ n+16(FP), R9
	MOVQ groups+24(FP), R8
	MOVQ least+32(FP), R11
	MOVQ nearest+40(FP), DX
	XORL CX, CX
	PCALIGN $64

point:
	MOVL         (DX)(CX*4), R10
	MOVQ         R10, AX
	SHLQ         $6, AX
	VBROADCASTSD (SI)(CX*8), Y0
	VBROADCASTSD (DI)(CX*8), Y1
	VBROADCASTSD (R11)(CX*8), Y2
	VSUBPD       (R8)(AX*1), Y0, Y0
	VSUBPD       32(R8)(AX*1), Y1, Y1
	VMULPD       Y0, Y0, Y0
	VMULPD       Y1, Y1, Y1
	VADDPD       Y1, Y0, Y0
	VCMPPD       $0, Y2, Y0, Y0        // equal
	VMOVMSKPD    Y0, BX
	TZCNTL       BX, BX
	ANDL         $3, BX               // with no match, the first
	LEAL         (BX)(R10*4), BX
	MOVL         BX, (DX)(CX*4)
	INCQ         CX
	CMPQ         CX, R9
	JB           point
	VZEROUPPER
	RET

// FIRST starts the sums a and b with one vector's squared differences from the
// two centres' coordinates in Y8 and Y9.
#define FIRST(vector, a, b) \
	VSUBPD (32*vector)(SI), Y8, a; \
	VSUBPD (32*vector)(SI), Y9, b; \
	VMULPD a, a, a;                \
	VMULPD b, b, b

// NEXT adds another dimension to them.
#define NEXT(vector, a, b) \
	VSUBPD      (32*vector)(BX), Y8, Y10; \
	VMULPD      Y10, Y10, Y10;            \
	VADDPD      Y10, a, a;                \
	VSUBPD      (32*vector)(BX), Y9, Y10; \
	VMULPD      Y10, Y10, Y10;            \
	VFMADD231PD Y15, Y10, b

// EXTEND lowers one vector's minima by a and then b, and extends the trail.
#define EXTEND(vector, a, b, least) \
	VMINPD  least, a, a;        \
	VMINPD  a, b, least;        \
	VMOVUPD a, (32*vector)(DI); \
	VMOVUPD least, (32*vector+128)(DI)

// func nearestToTileAVX2(tile *float64, dim int, centres *float64, k int, trail *float64, nearest *[16]int32)
//
// Measures four vectors of points against two centres, R9 and R10, at a time.
TEXT ·nearestToTileAVX2(SB), NOSPLIT, $0-48
	MOVQ         tile+0(FP), SI
	MOVQ         dim+8(FP), R8
	MOVQ         centres+16(FP), R9
	MOVQ         k+24(FP), R11
	MOVQ         trail+32(FP), DI
	MOVQ         nearest+40(FP), DX
	VBROADCASTSD one<>(SB), Y15
	VBROADCASTSD infinity<>(SB), Y11
	VMOVAPD      Y11, Y12
	VMOVAPD      Y11, Y13
	VMOVAPD      Y11, Y14

centres:
	// An odd last centre pairs with itself.
	LEAQ    (R9)(R8*8), R10
	CMPQ    R11, $1
	CMOVQEQ R9, R10

	VBROADCASTSD (R9), Y8
	VBROADCASTSD (R10), Y9
	FIRST(0, Y0, Y1)
	FIRST(1, Y2, Y3)
	FIRST(2, Y4, Y5)
	FIRST(3, Y6, Y7)
	MOVQ         SI, BX
	MOVL         $1, CX
	CMPQ         CX, R8
	JAE          extend

dimension:
	ADDQ         $128, BX
	VBROADCASTSD (R9)(CX*8), Y8
	VBROADCASTSD (R10)(CX*8), Y9
	NEXT(0, Y0, Y1)
	NEXT(1, Y2, Y3)
	NEXT(2, Y4, Y5)
	NEXT(3, Y6, Y7)
	INCQ         CX
	CMPQ         CX, R8
	JB           dimension

extend:
	EXTEND(0, Y0, Y1, Y11)
	EXTEND(1, Y2, Y3, Y12)
	EXTEND(2, Y4, Y5, Y13)
	EXTEND(3, Y6, Y7, Y14)
	ADDQ $256, DI
	LEAQ (R10)(R8*8), R9
	SUBQ $2, R11
	JG   centres

	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1
	VPXOR Y2, Y2, Y2
	VPXOR Y3, Y3, Y3
	MOVQ  trail+32(FP), AX

count:
	COUNT(0, Y11, Y0)
	COUNT(1, Y12, Y1)
	COUNT(2, Y13, Y2)
	COUNT(3, Y14, Y3)
	ADDQ $128, AX
	CMPQ AX, DI
	JB   count

	NARROW(Y0, Y1, (DX))
	NARROW(Y2, Y3, 32(DX))
	VZEROUPPER
	RET
