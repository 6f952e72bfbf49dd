package api

import (
	"context"
	"log/slog"
	"maps"
	"slices"
)

// NewLogger returns a logger that passes on each record from slog.LevelInfo up as a line.
func NewLogger(write func(LogLine)) *slog.Logger { return slog.New(handler{write: write}) }

type handler struct {
	write  func(LogLine)
	group  string
	fields map[string]string
}

func (handler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h handler) WithGroup(name string) slog.Handler {
	h.group += name + "."
	return h
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler { return h.with(attrs) }

func (h handler) with(attrs []slog.Attr) handler {
	fields := map[string]string{}
	maps.Copy(fields, h.fields)
	for _, attr := range attrs {
		fields[h.group+attr.Key] = attr.Value.Resolve().String()
	}
	h.fields = fields
	return h
}

func (h handler) Handle(_ context.Context, record slog.Record) error {
	fields := h.with(slices.Collect(record.Attrs)).fields
	line := LogLine{Time: record.Time.UTC(), Level: record.Level.String(), Operator: fields["operator"], Subtask: fields["subtask"], Message: record.Message, Fields: fields}
	delete(fields, "operator")
	delete(fields, "subtask")
	h.write(line)
	return nil
}
