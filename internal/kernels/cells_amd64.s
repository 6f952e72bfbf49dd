#include "textflag.h"

// The 16 bytes at cellTails+n select the last n bytes of a vector.
DATA cellTails<>+16(SB)/8, $-1
DATA cellTails<>+24(SB)/8, $-1
GLOBL cellTails<>(SB), RODATA|NOPTR, $32

#define SPLAT(value, x) MOVL $value, AX; VMOVD AX, x; VPBROADCASTD x, x

// STOP writes the position of AX's lowest bit, even if there is none.
#define STOP(slot) TZCNTQ AX, R8; BLSRQ AX, AX; ADDL BX, R8; MOVL R8, slot(R10)

// func stopsAVX2(text string, separator byte, stops []int32) int
TEXT ·stopsAVX2(SB), NOSPLIT, $0-56
	MOVQ         text_base+0(FP), SI
	MOVQ         text_len+8(FP), DX
	MOVQ         stops_base+24(FP), DI
	MOVBLZX      separator+16(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	SPLAT(0x0e0e0e0e, X1)
	VPBROADCASTD X1, Y1
	XORL         BX, BX
	JMP          more

block:
	VMOVDQU   (SI)(BX*1), Y2
	VMOVDQU   32(SI)(BX*1), Y3
	VPCMPGTB  Y2, Y1, Y4
	VPCMPGTB  Y3, Y1, Y5
	VPCMPEQB  Y2, Y0, Y2
	VPCMPEQB  Y3, Y0, Y3
	VPOR      Y2, Y4, Y2
	VPOR      Y3, Y5, Y3
	VPMOVMSKB Y2, AX
	VPMOVMSKB Y3, CX
	SHLQ      $32, CX
	ORQ       CX, AX
	POPCNTQ   AX, CX
	MOVQ      DI, R10
	LEAQ      (DI)(CX*4), DI

	// Eight at a time, so that this branch is nearly always predicted.
eight:
	STOP(0)
	STOP(4)
	STOP(8)
	STOP(12)
	STOP(16)
	STOP(20)
	STOP(24)
	STOP(28)
	ADDQ  $32, R10
	TESTQ AX, AX
	JNZ   eight
	ADDQ  $64, BX

more:
	CMPQ BX, DX
	JB   block
	SUBQ stops_base+24(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+48(FP)
	VZEROUPPER
	RET

// func decimalsAVX2(text string, bounds []int32, stride int, mark byte, values []float64) int
TEXT ·decimalsAVX2(SB), NOSPLIT, $0-88
	MOVQ         text_base+0(FP), SI
	MOVQ         bounds_base+16(FP), R8
	MOVQ         stride+40(FP), R9
	MOVQ         values_base+56(FP), DI
	LEAQ         cellTails<>(SB), R10
	LEAQ         ·markShuffles(SB), R11
	LEAQ         ·markDivisors(SB), R12
	MOVBLZX      mark+48(FP), AX
	VMOVD        AX, X8
	VPBROADCASTB X8, X8
	SPLAT(0x30303030, X9)  // '0'
	SPLAT(0x76767676, X10) // takes a byte above 9 to 128 or more
	SPLAT(0x010a010a, X11) // bytes 10, 1
	SPLAT(0x00010064, X12) // words 100, 1
	SPLAT(0x00012710, X13) // words 10000, 1
	XORL         R13, R13

cell:
	// BX is the cell's end, DX 1 for a minus, and CX one less than the length without that.
	MOVLQSX (R8), AX
	MOVLQSX 4(R8), BX
	XORL    DX, DX
	CMPB    1(SI)(AX*1), $'-'
	SETEQ   DX
	LEAQ    2(AX)(DX*1), AX
	MOVQ    BX, CX
	SUBQ    AX, CX
	CMPQ    CX, $15
	JAE     done
	CMPQ    BX, $16
	JB      done

	VMOVDQU   -16(SI)(BX*1), X0
	VMOVDQU   1(R10)(CX*1), X1
	VPCMPEQB  X8, X0, X2
	VPAND     X1, X2, X2
	VPMOVMSKB X2, AX
	TESTL     $0x8000, AX
	JNZ       done
	ORL       $0x10000, AX
	TZCNTL    AX, AX
	SHLL      $4, AX
	VPSUBB    X9, X0, X0
	VPAND     X1, X0, X0
	VPSHUFB   (R11)(AX*1), X0, X0
	VPADDUSB  X10, X0, X1
	VPMOVMSKB X1, CX
	TESTL     CX, CX
	JNZ       done

	// Join digits into pairs, fours and eights.
	VPMADDUBSW X11, X0, X0
	VPMADDWD   X12, X0, X0
	VPACKUSDW  X0, X0, X0
	VPMADDWD   X13, X0, X0
	VMOVQ      X0, BX
	MOVL       BX, CX
	SHRQ       $32, BX
	IMULQ      $100000000, CX
	ADDQ       CX, BX
	VCVTSI2SDQ BX, X9, X0
	ADDQ       R12, AX
	VDIVSD     (AX)(DX*8), X0, X0
	VMOVSD     X0, (DI)(R13*8)
	LEAQ       (R8)(R9*4), R8
	INCQ       R13
	CMPQ       R13, values_len+64(FP)
	JB         cell

done:
	MOVQ R13, ret+80(FP)
	RET
