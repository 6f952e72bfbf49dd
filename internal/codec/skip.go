package codec

// maxSkipCalls bounds the stack under a dropped field, where a stored schema
// and not a Go type says how many calls each level of a value takes.
const maxSkipCalls = 8 * MaxDepth

// skip passes over one value of a plan that has no type.
func (d *decoder) skip(pl *plan, calls int) (err error) {
	if calls > maxSkipCalls {
		return errTooDeep
	}
	for i := range pl.steps {
		s, parts := &pl.steps[i], 0
		switch s.op {
		case opRaw:
			if _, ok := d.take(s.n); !ok {
				err = errTruncated
			}
		case opBool:
			_, err = d.flag(1)
		case opEmpty:
			_, err = d.flag(0)
		case opString, opMarshal:
			_, err = d.blob()
		case opTime:
			_, err = d.time()
		case opDrop:
			parts = 1
		case opRepeat:
			parts = s.n
		default:
			parts, err = d.count(s)
		}
		for ; parts > 0 && err == nil; parts-- {
			if s.op == opMap {
				err = d.skip(s.key, calls+1)
			}
			if err == nil {
				err = d.skip(s.elem, calls+1)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
