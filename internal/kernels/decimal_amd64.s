#include "textflag.h"

// The 32 bytes at tails+n select the last n bytes of a vector, up to 24.
DATA tails<>+32(SB)/8, $-1
DATA tails<>+40(SB)/8, $-1
DATA tails<>+48(SB)/8, $-1
GLOBL tails<>(SB), RODATA|NOPTR, $56

DATA constants<>+0(SB)/4, $0x30303030  // '0'
DATA constants<>+4(SB)/4, $0x09090909
DATA constants<>+8(SB)/4, $0x010a010a  // bytes 10, 1
DATA constants<>+12(SB)/4, $0x00010064 // words 100, 1
DATA constants<>+16(SB)/4, $0x00012710 // words 10000, 1
GLOBL constants<>(SB), RODATA|NOPTR, $20

// func decimalAVX2(s string, mark byte) (mantissa uint64, decimals, n int)
TEXT ·decimalAVX2(SB), NOSPLIT, $0-48
	MOVQ    s_base+0(FP), SI
	MOVQ    s_len+8(FP), DX
	MOVL    $32, AX
	CMPQ    DX, AX
	CMOVQHI AX, DX

	// R8 is 1 for a sign: '+' and '-' are two apart.
	MOVBLZX (SI), AX
	XORL    R8, R8
	SUBL    $'+', AX
	TESTL   $~2, AX
	SETEQ   R8

	// AX marks the digits and the sign, BX the marks.
	VMOVDQU      (SI), Y0
	VPBROADCASTD constants<>+0(SB), Y4
	VPBROADCASTD constants<>+4(SB), Y5
	MOVBLZX      mark+16(FP), AX
	VMOVD        AX, X2
	VPBROADCASTB X2, Y2
	VPSUBB       Y4, Y0, Y1
	VPMINUB      Y5, Y1, Y5
	VPCMPEQB     Y5, Y1, Y1
	VPCMPEQB     Y2, Y0, Y2
	VPMOVMSKB    Y1, AX
	VPMOVMSKB    Y2, BX
	BZHIQ        DX, AX, AX
	BZHIQ        DX, BX, BX
	ORQ          R8, AX

	// The number ends, at CX, with the first other byte or, if that is a mark,
	// the second. R9 becomes the digits after the mark, R10 all of them.
	LEAQ    1(AX), R9
	ANDNQ   R9, AX, R9
	ANDQ    R9, BX
	ORQ     BX, AX
	NOTQ    AX
	TZCNTQ  AX, CX
	TZCNTQ  R9, DX
	POPCNTQ BX, BX
	MOVQ    CX, R10
	SUBQ    BX, R10
	MOVQ    R10, R9
	SUBQ    DX, R9
	LEAQ    (SI)(R10*1), DI
	SUBQ    R8, R10
	LEAQ    -1(R10), AX
	CMPQ    AX, $19
	JAE     none
	MOVQ    R9, decimals+32(FP)
	MOVQ    CX, n+40(FP)

	// Load the text twice, a mark apart, so that the digits meet at the end.
	LEAQ      tails<>(SB), AX
	VMOVDQU   -32(DI), Y0
	VMOVDQU   (AX)(R9*1), Y1
	VPBLENDVB Y1, -32(SI)(CX*1), Y0, Y0
	VPSUBB    Y4, Y0, Y0
	VPAND     (AX)(R10*1), Y0, Y0

	// Join digits into pairs, fours and eights; three eights hold them all.
	VPBROADCASTD constants<>+8(SB), Y1
	VPBROADCASTD constants<>+12(SB), Y2
	VPBROADCASTD constants<>+16(SB), X3
	VPMADDUBSW   Y1, Y0, Y0
	VPMADDWD     Y2, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPACKUSDW    X0, X1, X0
	VPMADDWD     X3, X0, X0
	VMOVQ        X0, AX
	VPEXTRD      $3, X0, BX
	VZEROUPPER
	MOVL         AX, CX
	SHRQ         $32, AX
	MOVQ         $10000000000000000, DX
	IMULQ        DX, BX
	IMULQ        $100000000, CX
	ADDQ         BX, AX
	ADDQ         CX, AX
	MOVQ         AX, mantissa+24(FP)
	RET

none:
	VZEROUPPER
	MOVQ $0, mantissa+24(FP)
	MOVQ $0, decimals+32(FP)
	MOVQ $0, n+40(FP)
	RET
