#include "go_asm.h"
#include "textflag.h"

// TERMS takes the series' even sum Y4 and odd sum Y5 down to terms n and n+1.
#define TERMS(n) \
	VBROADCASTSD (exponential_series+8*n)(BX), Y7;   \
	VBROADCASTSD (exponential_series+8*n+8)(BX), Y8; \
	VMULPD       Y6, Y4, Y4;                         \
	VMULPD       Y6, Y5, Y5;                         \
	VADDPD       Y7, Y4, Y4;                         \
	VADDPD       Y8, Y5, Y5

// func logisticAVX2(x, results []float64, e *exponential)
TEXT ·logisticAVX2(SB), NOSPLIT, $0-56
	MOVQ         x_base+0(FP), SI
	MOVQ         x_len+8(FP), DX
	MOVQ         results_base+24(FP), DI
	MOVQ         e+48(FP), BX
	VPCMPEQQ     Y9, Y9, Y9
	VPSLLQ       $63, Y9, Y9                  // the sign bit
	VBROADCASTSD exponential_least(BX), Y10
	VBROADCASTSD exponential_log2e(BX), Y11
	VBROADCASTSD exponential_rounder(BX), Y12
	VBROADCASTSD exponential_ln2High(BX), Y13
	VBROADCASTSD exponential_ln2Low(BX), Y14
	VBROADCASTSD exponential_series(BX), Y15  // 1
	XORL         CX, CX

numbers:
	VMOVUPD      (SI)(CX*8), Y0
	VORPD        Y9, Y0, Y1                        // -|x|
	VMULPD       Y11, Y1, Y2
	VADDPD       Y12, Y2, Y2                       // rounded
	VSUBPD       Y12, Y2, Y4                       // k
	VMULPD       Y13, Y4, Y3
	VMULPD       Y14, Y4, Y4
	VSUBPD       Y3, Y1, Y3
	VSUBPD       Y4, Y3, Y3                        // r
	VMULPD       Y3, Y3, Y6
	VBROADCASTSD (exponential_series+8*12)(BX), Y4
	VBROADCASTSD (exponential_series+8*13)(BX), Y5
	TERMS(10)
	TERMS(8)
	TERMS(6)
	TERMS(4)
	TERMS(2)
	TERMS(0)
	VMULPD       Y3, Y5, Y5
	VADDPD       Y5, Y4, Y4
	VPSLLQ       $52, Y2, Y2
	VMULPD       Y2, Y4, Y4
	VCMPPD       $1, Y10, Y1, Y1                   // below least
	VANDNPD      Y4, Y1, Y4                        // power
	VBLENDVPD    Y0, Y4, Y15, Y5                   // numerator
	VADDPD       Y15, Y4, Y4
	VDIVPD       Y4, Y5, Y5
	VMOVUPD      Y5, (DI)(CX*8)
	ADDQ         $4, CX
	CMPQ         CX, DX
	JB           numbers
	VZEROUPPER
	RET
