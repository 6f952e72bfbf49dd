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

#define CLASSIFY32(offset, members, capitals, wides) \
	VMOVDQU   (offset)(SI), Y0; \
	VPOR      Y4, Y0, Y1;       \
	VPADDB    Y5, Y1, Y1;       \
	VPADDB    Y6, Y0, Y2;       \
	VPADDB    Y8, Y0, Y3;       \
	VPCMPGTB  Y1, Y7, Y1;       \
	VPCMPGTB  Y2, Y7, Y2;       \
	VPCMPGTB  Y3, Y9, Y3;       \
	VPOR      Y0, Y1, Y1;       \
	VPOR      Y3, Y1, Y1;       \
	VPMOVMSKB Y1, members;      \
	VPMOVMSKB Y2, capitals;     \
	VPMOVMSKB Y0, wides

#define JOIN(low, high) \
	SHLQ  $32, high; \
	ORQ   high, low; \
	BZHIQ DX, low, low

// CLASSIFY describes 64 bytes, of which the first DX count.
#define CLASSIFY(offset, members, capitals, wides) \
	CLASSIFY32(offset, members, capitals, wides); \
	CLASSIFY32(offset+32, AX, BX, CX);            \
	JOIN(members, AX);                            \
	JOIN(capitals, BX);                           \
	JOIN(wides, CX)

// PER_RUN turns a mask of bytes into one of runs, in low. Adding any of a run's
// bits to all of them carries into the bit after it, which is among the ends in
// AX and BX. The first half has CX of those.
#define PER_RUN(low, high) \
	ADDQ  R8, low;        \
	ADCQ  R11, high;      \
	PEXTQ AX, low, low;   \
	PEXTQ BX, high, high; \
	SHLXQ CX, high, high; \
	ORQ   high, low

// LIST appends to DI the positions of the next eight edges' set bits. It always
// writes eight bytes, so that nothing branches on the text.
#define LIST(edges) \
	MOVBLZX edges, AX;      \
	SHRQ    $8, edges;      \
	MOVQ    (SI)(AX*8), BX; \
	POPCNTL AX, AX;         \
	ADDQ    R9, BX;         \
	MOVQ    BX, (DI);       \
	ADDQ    R10, R9;        \
	ADDQ    AX, DI

#define LIST32(edges) LIST(edges); LIST(edges); LIST(edges); LIST(edges)

// func findRunsAVX2(s string, runs *Runs) (n int, capital, wide uint64)
TEXT ·findRunsAVX2(SB), NOSPLIT, $0-48
	MOVQ         s_base+0(FP), SI
	MOVQ         s_len+8(FP), DX
	VPBROADCASTD ranges<>+0(SB), Y4
	VPBROADCASTD ranges<>+4(SB), Y5
	VPBROADCASTD ranges<>+8(SB), Y6
	VPBROADCASTD ranges<>+12(SB), Y7
	VPBROADCASTD ranges<>+16(SB), Y8
	VPBROADCASTD ranges<>+20(SB), Y9
	CLASSIFY(0, R8, R9, R10)
	XORL         AX, AX
	SUBQ         $64, DX
	CMOVQCS      AX, DX
	CLASSIFY(64, R11, R12, R13)
	VZEROUPPER

	// The edges, in DX and DI, are the bits that differ from the one before.
	MOVQ R8, DX
	MOVQ R11, DI
	ADDQ DX, DX
	ADCQ DI, DI
	XORQ R8, DX
	XORQ R11, DI

	ANDNQ   DX, R8, AX
	ANDNQ   DI, R11, BX
	POPCNTQ AX, CX
	POPCNTQ BX, SI
	ADDQ    CX, SI
	MOVQ    SI, n+24(FP)
	PER_RUN(R9, R12)
	PER_RUN(R10, R13)
	MOVQ    R9, capital+32(FP)
	MOVQ    R10, wide+40(FP)

	MOVQ DI, CX
	MOVQ runs+16(FP), DI
	LEAQ ·setBits(SB), SI
	XORL R9, R9
	MOVQ $0x0808080808080808, R10
	LIST32(DX)
	LIST32(DX)
	LIST32(CX)
	CMPQ s_len+8(FP), $96
	JB   done
	LIST32(CX)

done:
	RET
