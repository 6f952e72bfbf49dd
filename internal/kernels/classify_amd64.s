#include "textflag.h"

// A byte is in a range if, once the range's first is moved to -128, it is less
// than -128 plus the range's length.
DATA ranges<>+0(SB)/4, $0x20202020  // the bit that lowers a letter
DATA ranges<>+4(SB)/4, $0x1f1f1f1f  // moves 'a'
DATA ranges<>+8(SB)/4, $0x3f3f3f3f  // moves 'A'
DATA ranges<>+12(SB)/4, $0x9a9a9a9a // 26 letters
DATA ranges<>+16(SB)/4, $0x50505050 // moves '0'
DATA ranges<>+20(SB)/4, $0x8a8a8a8a // 10 digits
GLOBL ranges<>(SB), RODATA|NOPTR, $24

#define CLASSIFY(offset, word, capital, wide) \
	VMOVDQU   offset(SI), Y0; \
	VPOR      Y4, Y0, Y1;     \
	VPADDB    Y5, Y1, Y1;     \
	VPADDB    Y6, Y0, Y2;     \
	VPADDB    Y8, Y0, Y3;     \
	VPCMPGTB  Y1, Y7, Y1;     \
	VPCMPGTB  Y2, Y7, Y2;     \
	VPCMPGTB  Y3, Y9, Y3;     \
	VPOR      Y0, Y1, Y1;     \
	VPOR      Y3, Y1, Y1;     \
	VPMOVMSKB Y1, word;       \
	VPMOVMSKB Y2, capital;    \
	VPMOVMSKB Y0, wide

// JOIN makes one mask in low, without the CX bytes before s or any after its DX.
#define JOIN(low, high) \
	SHLQ  $32, high;    \
	ORQ   high, low;    \
	SHRXQ CX, low, low; \
	BZHIQ DX, low, low

// func classifyAVX2(s string) (word, capital, wide uint64)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-40
	MOVQ    s_base+0(FP), SI
	MOVQ    s_len+8(FP), DX
	MOVL    $64, CX
	CMPQ    DX, CX
	CMOVQHI CX, DX
	TESTQ   DX, DX
	JZ      empty

	// Near the end of a page, load the 64 bytes that end where the window does.
	XORL    BX, BX
	SUBQ    DX, CX
	MOVL    SI, AX
	ANDL    $4095, AX
	CMPL    AX, $(4096-64)
	CMOVQLS BX, CX
	SUBQ    CX, SI

	VPBROADCASTD ranges<>+0(SB), Y4
	VPBROADCASTD ranges<>+4(SB), Y5
	VPBROADCASTD ranges<>+8(SB), Y6
	VPBROADCASTD ranges<>+12(SB), Y7
	VPBROADCASTD ranges<>+16(SB), Y8
	VPBROADCASTD ranges<>+20(SB), Y9
	CLASSIFY(0, R8, R9, R10)
	CLASSIFY(32, R11, R12, R13)
	VZEROUPPER
	JOIN(R8, R11)
	JOIN(R9, R12)
	JOIN(R10, R13)
	MOVQ R8, word+16(FP)
	MOVQ R9, capital+24(FP)
	MOVQ R10, wide+32(FP)
	RET

empty:
	MOVQ DX, word+16(FP)
	MOVQ DX, capital+24(FP)
	MOVQ DX, wide+32(FP)
	RET
