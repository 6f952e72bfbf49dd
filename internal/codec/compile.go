package codec

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/sluice-engine/sluice/internal/codec/typeinfo"
)

// A program is the plans for a record and all its parts.
type program struct {
	root *plan
	// needsHeap is set if the steps hand addresses to code that may keep them,
	// so that they cannot run on a record in the caller's stack.
	needsHeap bool
}

// compile plans how values encoded under schema map onto t.
func compile(schema *Schema, t reflect.Type) (program, error) {
	c := compiler{ids: map[int]*Schema{}, jobs: map[pairing]*job{}}
	if err := schema.index(c.ids, 0); err != nil {
		return program{}, fmt.Errorf("the schema of %v is damaged or from a newer version: %w", t, err)
	}
	c.root = &c.enqueue(schema, t, t.String()).plan
	for i := 0; i < len(c.queue); i++ {
		if err := c.run(c.queue[i]); err != nil {
			return program{}, err
		}
	}
	return c.program, nil
}

// A compiler finishes the plans of parts that lie in place before the plan of
// the whole, and queues those behind a reference, which may lead back to it.
type compiler struct {
	program
	ids   map[int]*Schema
	jobs  map[pairing]*job
	queue []*job
}

type pairing struct {
	schema *Schema
	typ    reflect.Type // nil inside a dropped field
}

type job struct {
	plan
	schema        *Schema
	path          string
	started, done bool
}

func (c *compiler) resolve(s *Schema) *Schema {
	if s.Kind == kindRef {
		return c.ids[s.ID]
	}
	return s
}

func (c *compiler) enqueue(s *Schema, t reflect.Type, path string) *job {
	key := pairing{c.resolve(s), t}
	if c.jobs[key] == nil {
		c.jobs[key] = &job{plan: plan{typ: t}, schema: key.schema, path: path}
		c.queue = append(c.queue, c.jobs[key])
	}
	return c.jobs[key]
}

func (c *compiler) finished(s *Schema, t reflect.Type, path string) (*plan, error) {
	j := c.enqueue(s, t, path)
	return &j.plan, c.run(j)
}

func (c *compiler) run(j *job) error {
	if j.done {
		return nil
	}
	if j.started {
		return fmt.Errorf("the schema of %s is damaged: the type contains itself", j.path)
	}
	j.started = true
	if j.typ != nil {
		j.size = int(j.typ.Size())
		if now := outline(j.typ); now.label() != j.schema.label() {
			return fmt.Errorf("%s was stored as %s and is now %s: fields may be added, dropped or reordered, but not retyped",
				j.path, j.schema.label(), now.label())
		}
	}
	if err := c.addSteps(j); err != nil {
		return err
	}
	if len(j.steps) == 0 {
		j.add(step{op: opEmpty})
	}
	j.finish()
	j.done = true
	return nil
}

func (c *compiler) addSteps(j *job) error {
	s := j.schema
	var keyType, elemType reflect.Type
	if j.typ != nil {
		switch s.Kind {
		case kindMap:
			keyType, elemType = j.typ.Key(), j.typ.Elem()
		case kindArray, kindSlice, kindPointer:
			elemType = j.typ.Elem()
		}
	}
	switch s.Kind {
	case kindBool:
		j.add(step{op: opBool})
	case kindString:
		j.add(step{op: opString})
	case kindTime:
		j.add(step{op: opTime})
	case kindBinary, kindGob:
		marshal := step{op: opMarshal, typ: j.typ}
		if j.typ != nil {
			marshal.marshaler, c.needsHeap = typeinfo.MarshalerOf(j.typ), true
		}
		j.add(marshal)
	case kindPointer:
		j.add(step{op: opPointer, elem: &c.enqueue(s.Elem, elemType, j.path).plan})
	case kindSlice:
		j.add(step{op: opSlice, typ: j.typ, elem: &c.enqueue(s.Elem, elemType, j.path+"[]").plan})
	case kindMap:
		c.needsHeap = c.needsHeap || j.typ != nil
		key, elem := c.enqueue(s.Key, keyType, j.path+"[key]"), c.enqueue(s.Elem, elemType, j.path+"[]")
		j.add(step{op: opMap, typ: j.typ, key: &key.plan, elem: &elem.plan})
	case kindArray:
		elem, err := c.finished(s.Elem, elemType, j.path+"[]")
		if err != nil {
			return err
		}
		if s.Len > 0 {
			j.embed(elem, 0, s.Len)
		}
	case kindStruct:
		return c.addFields(j)
	default:
		j.add(step{op: opRaw, n: numberWidths[s.Kind]})
	}
	return nil
}

func (c *compiler) addFields(j *job) error {
	current := c.matchFields(j.schema.Fields, j.typ)
	for _, stored := range j.schema.Fields {
		f, kept := current[stored.Name]
		part, err := c.finished(stored.Type, f.Type, j.path+"."+stored.Name)
		if err != nil {
			return err
		}
		if kept {
			j.embed(part, int(f.Offset), 1)
		} else {
			j.add(step{op: opDrop, elem: part})
		}
	}
	return nil
}

// matchFields finds the field of t for each stored name. An embedded field is
// named after its type, so if just one embedded struct has gone and one has
// come, the type was renamed: they match, and their own fields go by name.
func (c *compiler) matchFields(stored []Field, t reflect.Type) map[string]reflect.StructField {
	if t == nil {
		return nil
	}
	current := map[string]reflect.StructField{}
	var come []reflect.StructField
	for f := range t.Fields() {
		if f.Name == "_" {
			continue
		}
		current[f.Name] = f
		target := f.Type
		if target.Kind() == reflect.Pointer {
			target = target.Elem()
		}
		if f.Anonymous && outline(target).Kind == kindStruct &&
			!slices.ContainsFunc(stored, func(s Field) bool { return s.Name == f.Name }) {
			come = append(come, f)
		}
	}
	var gone []string
	for _, f := range stored {
		target := c.resolve(f.Type)
		if target.Kind == kindPointer {
			target = c.resolve(target.Elem)
		}
		if _, kept := current[f.Name]; !kept && f.Embedded && target.Kind == kindStruct {
			gone = append(gone, f.Name)
		}
	}
	if len(gone) == 1 && len(come) == 1 {
		current[gone[0]] = come[0]
	}
	return current
}
