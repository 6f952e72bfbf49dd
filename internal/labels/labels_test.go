package labels

import "testing"

func TestAKeyAloneIsMetByAnyValue(t *testing.T) {
	var given Set
	if err := given.Set("gpu=big, edge"); err != nil {
		t.Fatal(err)
	}
	all := given.Of("a", "host-a", "", "linux/amd64")
	for wanted, met := range map[string]bool{"gpu": true, "gpu=big": true, "gpu=small": false, "edge": true, "edge=1": false, "host=host-a": true, "rack": false} {
		if all.Meets([]string{wanted}) != met {
			t.Errorf("%s meets %s: %t", all, wanted, !met)
		}
	}
}

func TestWhatIsNoLabelIsRefused(t *testing.T) {
	for _, list := range []string{"", "a b", "a=", "=a", "a,,b", "a=1,a=2", "host=x", "a=\x1b"} {
		if new(Set).Set(list) == nil {
			t.Errorf("%q is taken", list)
		}
	}
}
