package secrets

import (
	"context"
	"fmt"
	"log/slog"
)

// Hide puts each secret's name in place of its value.
func (s *Set) Hide(text string) string {
	if s == nil {
		return text
	}
	return s.hider.Replace(text)
}

// HideIn returns an error with the same causes, whose text has no secret.
func (s *Set) HideIn(err error) error {
	if s == nil || err == nil {
		return err
	}
	return hiddenError{s.Hide(err.Error()), err}
}

type hiddenError struct {
	text  string
	cause error
}

func (e hiddenError) Error() string { return e.text }
func (e hiddenError) Unwrap() error { return e.cause }

// HideFrom returns a logger that passes no secret on.
func (s *Set) HideFrom(logger *slog.Logger) *slog.Logger {
	if s == nil {
		return logger
	}
	return slog.New(handler{logger.Handler(), s})
}

type handler struct {
	slog.Handler
	set *Set
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.set}
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	clean := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		clean[i] = h.clean(attr)
	}
	return handler{h.Handler.WithAttrs(clean), h.set}
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	clean := slog.NewRecord(record.Time, record.Level, h.set.Hide(record.Message), record.PC)
	for attr := range record.Attrs {
		clean.AddAttrs(h.clean(attr))
	}
	return h.Handler.Handle(ctx, clean)
}

func (h handler) clean(attr slog.Attr) slog.Attr {
	value := attr.Value.Resolve()
	text := value.String()
	if data, isBytes := value.Any().([]byte); isBytes {
		text = string(data)
	} else if value.Kind() == slog.KindAny {
		text = fmt.Sprintf("%+v", value.Any())
	}
	if hidden := h.set.Hide(text); hidden != text {
		attr.Value = slog.StringValue(hidden)
	}
	attr.Key = h.set.Hide(attr.Key)
	return attr
}
