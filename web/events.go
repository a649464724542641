package web

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/lossless-fabric/lossless/internal/store"
)

func (q *request) eventFilter() store.EventFilter {
	return store.EventFilter{Fabric: q.fabric(), Subject: q.query("subject"), Actor: q.query("actor"), Kind: q.query("kind"), Search: q.query("q")}
}

// exportLink is where to download all that the page's filters match.
func (q *request) exportLink(format string) string {
	return setQuery(q.URL.EscapedPath()+"/export", q.URL.Query(), []string{"format", format})
}

func exportEvents(q *request) error {
	d, err := q.svc.Events.Export(q.Context(), q.eventFilter(), cmp.Or(q.query("format"), "csv"))
	if err != nil {
		return err
	}
	q.attach(d.Name, d.ContentType)
	if err := d.Write(q.w); err != nil {
		q.explain(err)
		panic(http.ErrAbortHandler) // breaks the connection, so that a part does not pass for the whole
	}
	return nil
}

// showEvents lists one fabric's events, or all where the path names none.
func showEvents(q *request) error {
	list, err := q.svc.Events.List(q.Context(), q.eventFilter(), q.cursor())
	if err != nil {
		return err
	}
	p := page{Title: "Events", Fabric: q.fabric()}
	if p.Fabric == "" {
		p.Title = "Event log"
	}
	p.Section = p.Title
	return q.show(p, eventsPage(p.Title, list))
}

// subjectPage is the page of what an event is about, or "".
func subjectPage(e store.Event) string {
	switch kind, _, _ := strings.Cut(e.Kind, "."); kind {
	case "rollout", "plan", "audit", "trial", "checkup", "storm", "validation":
		return at(kind+"s", e.Subject)
	case "wave", "gate", "push", "phase":
		return at("rollouts", e.Subject)
	case "discovery":
		return at("discoveries", e.Subject)
	case "advice":
		return at("recommendations", e.Subject)
	case "findings":
		return at("audits", e.Subject)
	}
	return ""
}
