package client

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
)

func TestNoCallWaitsForEverOnASilentJobManager(t *testing.T) {
	over := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-over }))
	defer server.Close()
	defer close(over)
	c, err := New(server.Listener.Addr().String(), "token")
	if err != nil {
		t.Fatal(err)
	}
	c.askTimeout = 10 * time.Millisecond
	_, listing := c.Jobs(t.Context())
	_, cancelling := c.Cancel(t.Context(), "job")
	_, submitting := c.Submit(t.Context(), api.Submission{}, func(string) {})
	_, uploading := c.Upload(t.Context(), "client.go", 1<<20)
	for _, err := range []error{listing, cancelling, submitting, uploading} {
		if !errors.Is(err, ErrUnreachable) || !errors.Is(err, errSilent) {
			t.Errorf("got %v", err)
		}
	}
}
