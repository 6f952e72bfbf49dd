#include "textflag.h"

// func prefetch(table unsafe.Pointer, size uintptr, indexes []int32)
TEXT ·prefetch(SB), NOSPLIT, $0-40
	MOVQ table+0(FP), DI
	MOVQ size+8(FP), DX
	MOVQ indexes_base+16(FP), SI
	MOVQ indexes_len+24(FP), CX
	LEAQ (SI)(CX*4), SI
	NEGQ CX
	JZ   done

next:
	MOVL       (SI)(CX*4), AX
	IMULQ      DX, AX
	PREFETCHT0 (DI)(AX*1)
	INCQ       CX
	JNZ        next

done:
	RET

// func prefetchEach(addresses []unsafe.Pointer)
TEXT ·prefetchEach(SB), NOSPLIT, $0-24
	MOVQ addresses_base+0(FP), SI
	MOVQ addresses_len+8(FP), CX
	LEAQ (SI)(CX*8), SI
	NEGQ CX
	JZ   done

next:
	MOVQ       (SI)(CX*8), AX
	PREFETCHT0 (AX)
	PREFETCHT0 64(AX)
	PREFETCHT0 112(AX)
	INCQ       CX
	JNZ        next

done:
	RET
