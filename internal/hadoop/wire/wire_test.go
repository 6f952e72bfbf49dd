package wire

import "testing"

var sample = Builder{}.Int(1, -5).Text(2, "").Bytes(3, Builder{}.Text(1, "a")).Bytes(3, Builder{}.Text(1, "b")).Float(4, 1).Bool(5, true)

func TestReadsWhatWasBuilt(t *testing.T) {
	m, texts := Read(sample), ""
	for child := range m.Children(3) {
		texts += child.Text(1)
	}
	m.Required(2)
	if m.Int(1) != -5 || texts != "ab" || m.Int(5) != 1 || m.IntOr(9, 7) != 7 || m.Bytes(9) != nil || m.Err() != nil {
		t.Errorf("%q was misread: %v", sample, m.Err())
	}
}

func TestMalformed(t *testing.T) {
	for name, c := range map[string]struct {
		data []byte
		read func(Message)
	}{
		"cut short":    {sample[:len(sample)-1], func(m Message) { m.Int(1) }},
		"another type": {sample, func(m Message) { m.Text(1) }},
		"inside":       {sample, func(m Message) { m.Child(3).Int(1) }},
		"absent":       {sample, func(m Message) { m.Required(9) }},
	} {
		m := Read(c.data)
		if c.read(m); m.Err() == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func FuzzMessage(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(_ *testing.T, data []byte) {
		m := Read(data)
		m.Int(1)
		m.Required(2).Text(1)
		for child := range m.Children(3) {
			child.Text(1)
		}
	})
}
