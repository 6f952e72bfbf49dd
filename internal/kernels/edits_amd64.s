#include "textflag.h"

DATA onesInNibble<>+0(SB)/8, $0x0302020102010100
DATA onesInNibble<>+8(SB)/8, $0x0403030203020201
GLOBL onesInNibble<>(SB), RODATA|NOPTR, $16

DATA fills<>+0(SB)/4, $0x0f0f0f0f
DATA fills<>+4(SB)/4, $0x01010101
GLOBL fills<>(SB), RODATA|NOPTR, $8

// STEP is advance for one vector, with the symbol's rows at AX and BX.
// ADD gives the width of a lane, and also shifts.
#define STEP(ADD, offset, up, down) \
	VMOVDQU offset(AX), Y8;     \
	VPAND   offset(BX), Y8, Y8; \
	VPOR    down, Y8, Y8;       \
	VPAND   up, Y8, Y9;         \
	ADD     up, Y9, Y9;         \
	VPXOR   up, Y9, Y9;         \
	VPOR    Y9, Y8, Y8;         \
	VPOR    up, Y8, Y9;         \
	VPANDN  Y9, down, Y9;       \
	VPAND   Y8, up, up;         \
	ADD     Y9, Y9, Y9;         \
	ADD     up, up, up;         \
	VPANDN  Y8, Y9, down;       \
	VPANDN  Y9, Y8, Y9;         \
	VPOR    Y9, up, up

#define ONES_IN_BYTES(v) \
	VPSRLW  $4, v, Y8;   \
	VPAND   Y14, v, v;   \
	VPAND   Y14, Y8, Y8; \
	VPSHUFB v, Y13, v;   \
	VPSHUFB Y8, Y13, Y8; \
	VPADDB  Y8, v, v

// These add up the bytes of each lane.
#define SUM8(v)
#define SUM16(v) VPMADDUBSW Y15, v, v
#define SUM32(v) SUM16(v); VPSRLW $8, Y15, Y8; VPMADDWD Y8, v, v
#define SUM64(v) VPXOR Y8, Y8, Y8; VPSADBW Y8, v, v

// SCORE leaves the scores in up, and sets bits of Y10 if any is low enough.
#define SCORE(SUM, up, down) \
	VPAND    Y11, up, up;     \
	VPANDN   Y11, down, down; \
	ONES_IN_BYTES(up);        \
	ONES_IN_BYTES(down);      \
	VPADDB   down, up, up;    \
	SUM(up);                  \
	VPSUBUSB up, Y12, Y8;     \
	VPOR     Y8, Y10, Y10

#define START(up, down) \
	VPCMPEQB up, up, up; \
	VPXOR    down, down, down

// SEARCH takes the strips from number CX, which is at SI, to number DX. The text
// lies from R8 to R9, and a row has R10 bytes.
#define SEARCH(ADD, SUM, strip, step, score) \
strip:                         \
	CMPQ   CX, DX;             \
	JGE    done;               \
	START(Y0, Y1);             \
	START(Y2, Y3);             \
	START(Y4, Y5);             \
	START(Y6, Y7);             \
	MOVQ   R8, DI;             \
	CMPQ   DI, R9;             \
	JEQ    score;              \
step:                          \
	MOVL   (DI), AX;           \
	MOVL   4(DI), BX;          \
	IMULQ  R10, AX;            \
	IMULQ  R10, BX;            \
	ADDQ   SI, AX;             \
	ADDQ   SI, BX;             \
	STEP(ADD, 0, Y0, Y1);      \
	STEP(ADD, 32, Y2, Y3);     \
	STEP(ADD, 64, Y4, Y5);     \
	STEP(ADD, 96, Y6, Y7);     \
	ADDQ   $8, DI;             \
	CMPQ   DI, R9;             \
	JNE    step;               \
score:                         \
	VPXOR  Y10, Y10, Y10;      \
	SCORE(SUM, Y0, Y1);        \
	SCORE(SUM, Y2, Y3);        \
	SCORE(SUM, Y4, Y5);        \
	SCORE(SUM, Y6, Y7);        \
	VPTEST Y10, Y10;           \
	JNE    found;              \
	ADDQ   $128, SI;           \
	INCQ   CX;                 \
	JMP    strip

// func searchStrips(table []uint64, stride, lane int, text []Symbol, from, to int, places, tooFar uint64, scores *strip) (at int)
TEXT ·searchStrips(SB), NOSPLIT, $0-112
	MOVQ           from+64(FP), CX
	MOVQ           to+72(FP), DX
	MOVQ           CX, SI
	SHLQ           $7, SI
	ADDQ           table_base+0(FP), SI
	MOVQ           stride+24(FP), R10
	SHLQ           $3, R10
	MOVQ           text_base+40(FP), R8
	MOVQ           text_len+48(FP), R9
	LEAQ           (R8)(R9*8), R9
	VPBROADCASTQ   places+80(FP), Y11
	VPBROADCASTQ   tooFar+88(FP), Y12
	VBROADCASTI128 onesInNibble<>(SB), Y13
	VPBROADCASTD   fills<>+0(SB), Y14
	VPBROADCASTD   fills<>+4(SB), Y15
	MOVQ           lane+32(FP), AX
	CMPQ           AX, $16
	JEQ            strip16
	CMPQ           AX, $32
	JEQ            strip32
	JGT            strip64
	SEARCH(VPADDB, SUM8, strip8, step8, score8)
	SEARCH(VPADDW, SUM16, strip16, step16, score16)
	SEARCH(VPADDD, SUM32, strip32, step32, score32)
	SEARCH(VPADDQ, SUM64, strip64, step64, score64)

found:
	MOVQ    scores+96(FP), AX
	VMOVDQU Y0, (AX)
	VMOVDQU Y2, 32(AX)
	VMOVDQU Y4, 64(AX)
	VMOVDQU Y6, 96(AX)

done:
	MOVQ CX, at+104(FP)
	VZEROUPPER
	RET
