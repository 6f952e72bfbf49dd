#include "textflag.h"

// Both kernels go down four columns together: AX is in the first, and the others
// are R8, 2*R8 and R9 bytes on. CX counts a column's bytes up to R10.
#define STRIDES(rows) \
	MOVQ rows, R8;       \
	SHLQ $3, R8;         \
	LEAQ (R8)(R8*2), R9; \
	MOVQ R8, R10;        \
	ANDQ $-32, R10

// func addProductAVX2(matrix, x, sums []float64)
//
// Four short columns are too brief a pattern for the processor to fetch ahead, so
// R11 asks for the next four in order of address. A prefetch never faults.
TEXT ·addProductAVX2(SB), NOSPLIT, $0-72
	MOVQ matrix_base+0(FP), SI
	MOVQ x_base+24(FP), BX
	MOVQ x_len+32(FP), DX
	MOVQ sums_base+48(FP), DI
	STRIDES(sums_len+56(FP))

columns:
	CMPQ         DX, $4
	JB           lastColumns
	VBROADCASTSD (BX), Y0
	VBROADCASTSD 8(BX), Y1
	VBROADCASTSD 16(BX), Y2
	VBROADCASTSD 24(BX), Y3
	MOVQ         SI, AX
	LEAQ         (SI)(R8*4), SI
	MOVQ         SI, R11
	XORL         CX, CX
	PCALIGN      $32

rows:
	PREFETCHT0 (R11)
	PREFETCHT0 64(R11)
	VMULPD     (AX), Y0, Y4
	VMULPD     (AX)(R8*1), Y1, Y5
	VMULPD     (AX)(R8*2), Y2, Y6
	VMULPD     (AX)(R9*1), Y3, Y7
	VADDPD     (DI)(CX*1), Y4, Y4
	VADDPD     Y5, Y4, Y4
	VADDPD     Y6, Y4, Y4
	VADDPD     Y7, Y4, Y4
	VMOVUPD    Y4, (DI)(CX*1)
	ADDQ       $128, R11
	ADDQ       $32, AX
	ADDQ       $32, CX
	CMPQ       CX, R10
	JB         rows

	ADDQ $32, BX
	SUBQ $4, DX
	JMP  columns

lastColumn:
	VBROADCASTSD (BX), Y0
	XORL         CX, CX

lastRows:
	VMULPD  (SI)(CX*1), Y0, Y4
	VADDPD  (DI)(CX*1), Y4, Y4
	VMOVUPD Y4, (DI)(CX*1)
	ADDQ    $32, CX
	CMPQ    CX, R10
	JB      lastRows
	ADDQ    R8, SI
	ADDQ    $8, BX

lastColumns:
	DECQ DX
	JGE  lastColumn
	VZEROUPPER
	RET

// func addTransposedProductAVX2(matrix, y, sums []float64)
TEXT ·addTransposedProductAVX2(SB), NOSPLIT, $0-72
	MOVQ matrix_base+0(FP), SI
	MOVQ y_base+24(FP), BX
	MOVQ sums_base+48(FP), DI
	MOVQ sums_len+56(FP), DX
	STRIDES(y_len+32(FP))

columns:
	VXORPD  Y0, Y0, Y0
	VXORPD  Y1, Y1, Y1
	VXORPD  Y2, Y2, Y2
	VXORPD  Y3, Y3, Y3
	MOVQ    SI, AX
	LEAQ    (SI)(R8*4), SI
	XORL    CX, CX
	PCALIGN $32

rows:
	VMOVUPD (BX)(CX*1), Y8
	VMULPD  (AX), Y8, Y4
	VMULPD  (AX)(R8*1), Y8, Y5
	VMULPD  (AX)(R8*2), Y8, Y6
	VMULPD  (AX)(R9*1), Y8, Y7
	VADDPD  Y4, Y0, Y0
	VADDPD  Y5, Y1, Y1
	VADDPD  Y6, Y2, Y2
	VADDPD  Y7, Y3, Y3
	ADDQ    $32, AX
	ADDQ    $32, CX
	CMPQ    CX, R10
	JB      rows

	VHADDPD    Y1, Y0, Y0
	VHADDPD    Y3, Y2, Y2
	VPERM2F128 $0x20, Y2, Y0, Y4 // each column's a+b
	VPERM2F128 $0x31, Y2, Y0, Y5 // and its c+d
	VADDPD     Y5, Y4, Y4
	VADDPD     (DI), Y4, Y4
	VMOVUPD    Y4, (DI)
	ADDQ       $32, DI
	SUBQ       $4, DX
	JNZ        columns
	VZEROUPPER
	RET
