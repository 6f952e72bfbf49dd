#include "textflag.h"

#define INFINITY $0x7ff0000000000000
#define ONE      $0x3ff0000000000000
#define EQUAL    $0x00
#define LESS     $0x11

// SPLAT fills the four lanes of y, whose low half is x, with a constant.
#define SPLAT(value, x, y) \
	MOVQ         value, AX; \
	VMOVQ        AX, x;     \
	VPBROADCASTQ x, y

// Throughout, VMINPD's first operand is the minimum so far: that is the one it
// keeps when the other is NaN.

// MEASURE lowers the minima a and b of two vectors of points by the distances to
// one centre of the group at BX, into toA and toB.
#define MEASURE(centre, a, b, toA, toB) \
	VBROADCASTSD (8*centre)(BX), Y10;    \
	VBROADCASTSD (8*centre+32)(BX), Y11; \
	VSUBPD       Y10, Y0, Y12;           \
	VSUBPD       Y11, Y1, Y13;           \
	VSUBPD       Y10, Y2, Y10;           \
	VSUBPD       Y11, Y3, Y11;           \
	VMULPD       Y12, Y12, Y12;          \
	VMULPD       Y13, Y13, Y13;          \
	VMULPD       Y10, Y10, Y10;          \
	VMULPD       Y11, Y11, Y11;          \
	VADDPD       Y13, Y12, Y12;          \
	VADDPD       Y11, Y10, Y10;          \
	VMINPD       a, Y12, toA;            \
	VMINPD       b, Y10, toB

// RESOLVE measures one point against its winning group again, and stores the
// index of the first centre at the least distance. With none, TZCNT gives 32.
#define RESOLVE(point) \
	MOVL         (8*point+64)(SP), AX; \
	VBROADCASTSD (8*point)(SI), Y10;   \
	VBROADCASTSD (8*point)(DI), Y11;   \
	VBROADCASTSD (8*point)(SP), Y12;   \
	VSUBPD       (R8)(AX*1), Y10, Y10; \
	VSUBPD       32(R8)(AX*1), Y11, Y11; \
	VMULPD       Y10, Y10, Y10;        \
	VMULPD       Y11, Y11, Y11;        \
	VADDPD       Y11, Y10, Y10;        \
	VCMPPD       EQUAL, Y12, Y10, Y10; \
	VMOVMSKPD    Y10, BX;              \
	TZCNTL       BX, BX;               \
	ANDL         $3, BX;               \
	SHRL         $4, AX;               \
	ADDL         BX, AX;               \
	MOVL         AX, (4*point)(DX)

// func nearestInPlaneAVX2(xs, ys *float64, groups []centreGroup, nearest []int32)
TEXT ·nearestInPlaneAVX2(SB), NOSPLIT, $160-64
	MOVQ xs+0(FP), SI
	MOVQ ys+8(FP), DI
	MOVQ groups_base+16(FP), R8
	MOVQ groups_len+24(FP), R9
	MOVQ nearest_base+40(FP), DX
	MOVQ nearest_len+48(FP), CX
	SHLQ $6, R9
	ADDQ R8, R9
	SPLAT($64, X15, Y15)
	SPLAT(INFINITY, X14, Y14)
	VMOVUPD Y14, 128(SP)

points:
	VMOVUPD (SI), Y0
	VMOVUPD (DI), Y1
	VMOVUPD 32(SI), Y2
	VMOVUPD 32(DI), Y3
	VMOVUPD 128(SP), Y4
	VMOVAPD Y4, Y5
	VPXOR   Y8, Y8, Y8
	VPXOR   Y9, Y9, Y9
	VPXOR   Y14, Y14, Y14
	MOVQ    R8, BX
	PCALIGN $64

group:
	MEASURE(0, Y4, Y5, Y6, Y7)
	MEASURE(1, Y6, Y7, Y6, Y7)
	MEASURE(2, Y6, Y7, Y6, Y7)
	MEASURE(3, Y6, Y7, Y6, Y7)
	VCMPPD    LESS, Y4, Y6, Y4
	VCMPPD    LESS, Y5, Y7, Y5
	VBLENDVPD Y4, Y14, Y8, Y8
	VBLENDVPD Y5, Y14, Y9, Y9
	VMOVAPD   Y6, Y4
	VMOVAPD   Y7, Y5
	VPADDQ    Y15, Y14, Y14
	ADDQ      $64, BX
	CMPQ      BX, R9
	JB        group

	// An infinite minimum becomes a NaN, which no centre matches.
	VCMPPD  EQUAL, 128(SP), Y4, Y6
	VCMPPD  EQUAL, 128(SP), Y5, Y7
	VORPD   Y6, Y4, Y4
	VORPD   Y7, Y5, Y5
	VMOVUPD Y4, (SP)
	VMOVUPD Y5, 32(SP)
	VMOVDQU Y8, 64(SP)
	VMOVDQU Y9, 96(SP)
	RESOLVE(0)
	RESOLVE(1)
	RESOLVE(2)
	RESOLVE(3)
	RESOLVE(4)
	RESOLVE(5)
	RESOLVE(6)
	RESOLVE(7)

	ADDQ $64, SI
	ADDQ $64, DI
	ADDQ $32, DX
	SUBQ $8, CX
	JA   points
	VZEROUPPER
	RET

// FIRST starts the sums a and b with one vector's squared differences from the
// two centres' coordinates in Y8 and Y9.
#define FIRST(vector, a, b) \
	VMOVUPD (32*vector)(SI), Y10; \
	VSUBPD  Y8, Y10, a;           \
	VSUBPD  Y9, Y10, b;           \
	VMULPD  a, a, a;              \
	VMULPD  b, b, b

// NEXT adds to them. Multiplying by one and adding rounds just as adding does,
// and moves half the additions from the adders to the less busy multipliers.
#define NEXT(vector, a, b) \
	VMOVUPD     (32*vector)(BX), Y10; \
	VSUBPD      Y8, Y10, Y11;         \
	VSUBPD      Y9, Y10, Y10;         \
	VMULPD      Y11, Y11, Y11;        \
	VMULPD      Y10, Y10, Y10;        \
	VADDPD      Y11, a, a;            \
	VFMADD231PD Y15, Y10, b

// CHALLENGE offers the distances a, of centre Y12, and then b, of centre Y13,
// to one vector's minima and their indices.
#define CHALLENGE(vector, a, b) \
	VMOVAPD   (32*vector)(R13), Y8;      \
	VMINPD    Y8, a, a;                  \
	VMINPD    a, b, b;                   \
	VMOVAPD   b, (32*vector)(R13);       \
	VPCMPEQQ  a, Y8, Y8;                 \
	VPCMPEQQ  a, b, b;                   \
	VPANDN    Y12, Y8, Y8;               \
	VPANDN    Y13, b, b;                 \
	VPMAXSD   (32*vector+128)(R13), Y8, Y8; \
	VPMAXSD   b, Y8, Y8;                 \
	VMOVDQA   Y8, (32*vector+128)(R13)

// NARROW stores the 64-bit indices of two vectors as eight int32s.
#define NARROW(vector) \
	VMOVAPS (32*vector+128)(R13), Y0;            \
	VSHUFPS $0x88, (32*vector+160)(R13), Y0, Y0; \
	VPERMQ  $0xd8, Y0, Y0;                       \
	VMOVDQU Y0, (16*vector)(DX)

// func nearestToTileAVX2(tile [][16]float64, centres []float64, nearest *[16]int32)
//
// Measures four vectors of points against two centres at a time.
//
//	SI       the tile           R8       dimensions
//	R9, R10  the two centres    R11      the end of the centres
//	Y0-Y7    distances          Y12, Y13 the centres' indices
//	R13      four vectors of minima, then four of their indices
TEXT ·nearestToTileAVX2(SB), NOSPLIT, $288-56
	MOVQ tile_base+0(FP), SI
	MOVQ tile_len+8(FP), R8
	MOVQ centres_base+24(FP), R9
	MOVQ centres_len+32(FP), R11
	MOVQ nearest+48(FP), DX
	LEAQ (R9)(R11*8), R11
	LEAQ 31(SP), R13
	ANDQ $~31, R13

	SPLAT(INFINITY, X0, Y0)
	SPLAT($1, X13, Y13)
	SPLAT($2, X14, Y14)
	SPLAT(ONE, X15, Y15)
	VPXOR   Y12, Y12, Y12
	VMOVAPD Y0, (R13)
	VMOVAPD Y0, 32(R13)
	VMOVAPD Y0, 64(R13)
	VMOVAPD Y0, 96(R13)
	VMOVDQA Y12, 128(R13)
	VMOVDQA Y12, 160(R13)
	VMOVDQA Y12, 192(R13)
	VMOVDQA Y12, 224(R13)

centres:
	// An odd last centre pairs with itself, and ties lose.
	LEAQ    (R9)(R8*8), R10
	CMPQ    R10, R11
	CMOVQCC R9, R10

	VBROADCASTSD (R9), Y8
	VBROADCASTSD (R10), Y9
	FIRST(0, Y0, Y1)
	FIRST(1, Y2, Y3)
	FIRST(2, Y4, Y5)
	FIRST(3, Y6, Y7)
	MOVQ         SI, BX
	MOVQ         $1, CX
	CMPQ         CX, R8
	JAE          compare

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

compare:
	CHALLENGE(0, Y0, Y1)
	CHALLENGE(1, Y2, Y3)
	CHALLENGE(2, Y4, Y5)
	CHALLENGE(3, Y6, Y7)
	VPADDQ Y14, Y12, Y12
	VPADDQ Y14, Y13, Y13
	LEAQ   (R10)(R8*8), R9
	CMPQ   R9, R11
	JB     centres

	NARROW(0)
	NARROW(2)
	VZEROUPPER
	RET
