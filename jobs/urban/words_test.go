package urban

import "testing"

func TestAddressesAreNoKeywords(t *testing.T) {
	for prose, want := range map[string]string{
		"東京駅に行った、https://t.example/x": "東京駅に行った", "Lunch@Colosseum": "lunch", "arena,@someone": "arena",
		"park www.example.com/gate": "park", "mail user.one@example.com today": "mail today",
	} {
		if got := newKeywordFinder(nil, 3).keywords(prose, nil); got != want {
			t.Errorf("%q gives %q, want %q", prose, got, want)
		}
	}
}
