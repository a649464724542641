package service

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"time"

	"github.com/lossless-fabric/lossless/internal/auth"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/report"
	"github.com/lossless-fabric/lossless/internal/store"
)

// Events is the log of every write.
type Events struct{ *core }

// List returns events, newest first. Without a fabric it takes a viewer of all.
func (s Events) List(ctx context.Context, filter store.EventFilter, c store.Cursor) (store.Page[store.Event], error) {
	if err := auth.Require(ctx, auth.Viewer, cmp.Or(filter.Fabric, auth.Everywhere)); err != nil {
		return store.Page[store.Event]{}, err
	}
	page, err := s.store.Events(ctx, filter, c)
	if err == nil && len(page.Items) == 0 && filter.Fabric != "" {
		err = s.everExisted(ctx, filter.Fabric)
	}
	return page, err
}

// everExisted also passes a fabric that was removed, since its events stay.
func (s Events) everExisted(ctx context.Context, fabricName string) error {
	page, err := s.store.Events(ctx, store.EventFilter{Fabric: fabricName}, store.Cursor{Limit: 1})
	if err == nil && len(page.Items) == 0 {
		_, err = s.store.FabricInfo(ctx, fabricName)
	}
	return err
}

// Download is a file that has been allowed, and is yet to be written.
type Download struct {
	Name, ContentType string
	Write             func(io.Writer) error
}

// Export returns every event that matches, newest first, as csv or jsonl. It holds one page in memory at a time.
func (s Events) Export(ctx context.Context, filter store.EventFilter, format string) (Download, error) {
	if _, err := s.List(ctx, filter, store.Cursor{Limit: 1}); err != nil {
		return Download{}, err
	}
	switch format {
	case "jsonl":
		return Download{"events.jsonl", "application/jsonl", func(w io.Writer) error {
			return s.each(ctx, filter, func(e store.Event) error { return json.NewEncoder(w).Encode(e) })
		}}, nil
	case "csv":
		return Download{"events.csv", "text/csv; charset=utf-8", func(w io.Writer) error { return s.writeCSV(ctx, filter, w) }}, nil
	}
	return Download{}, fail.Invalid.New("events have no format %q: use csv or jsonl", format)
}

func (s Events) writeCSV(ctx context.Context, filter store.EventFilter, w io.Writer) error {
	out := csv.NewWriter(w)
	_ = out.Write([]string{"id", "at", "fabric", "actor", "token", "kind", "subject", "message"}) // Error reports it
	err := s.each(ctx, filter, func(e store.Event) error {
		return out.Write([]string{e.ID, e.At.Format(time.RFC3339Nano), e.Fabric, report.Cell(e.Actor), e.Token, e.Kind, report.Cell(e.Subject), report.Cell(e.Message)})
	})
	out.Flush()
	return cmp.Or(err, out.Error())
}

func (s Events) each(ctx context.Context, filter store.EventFilter, fn func(store.Event) error) error {
	for c := (store.Cursor{Limit: 1000}); ; {
		page, err := s.store.Events(ctx, filter, c)
		for i := 0; err == nil && i < len(page.Items); i++ {
			err = fn(page.Items[i])
		}
		if c.After = page.Next; err != nil || c.After == "" {
			return err
		}
	}
}
