package remote

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

func TestPatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Server{Name: "the server"}
		// The clock is synctest's, so these times are exact.
		wantWait := func(least time.Duration) {
			t.Helper()
			began := time.Now()
			err := Do(t.Context(), s, func(context.Context) error { return io.EOF })
			if took := time.Since(began); took < least || took > least+longestPause || errors.Is(err, io.EOF) || !strings.HasPrefix(err.Error(), "the server has been unavailable") {
				t.Errorf("after %v, not %v: %v", took, least, err)
			}
		}
		wantWait(firstPatience)
		wantWait(0)
		time.Sleep(longestPause)
		if err := Do(t.Context(), s, func(context.Context) error { return Refuse(io.EOF) }); !errors.Is(err, io.EOF) {
			t.Errorf("a refusal became %v", err)
		}
		wantWait(patience)
		time.Sleep(time.Hour)
		wantWait(patience)
	})
}

func TestCancellationEndsAnAttemptThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		err := Do(ctx, &Server{}, func(ctx context.Context) error {
			cancel()
			<-ctx.Done()
			return io.EOF
		})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAReaderGoesOnWhereItBrokeOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		content, opened := strings.Repeat("0123456789", 30), 0
		file, err := Open(t.Context(), &Server{}, "file", 5, func(_ context.Context, offset int64) (io.ReadCloser, error) {
			opened++
			if end := int(offset) + opened%3*10; end < len(content) {
				return io.NopCloser(io.MultiReader(strings.NewReader(content[offset:end]), iotest.ErrReader(io.ErrUnexpectedEOF))), nil
			}
			return io.NopCloser(strings.NewReader(content[offset:])), nil
		})
		if err == nil {
			err = iotest.TestReader(file, []byte(content[5:]))
		}
		if err != nil {
			t.Error(err)
		}
	})
}
