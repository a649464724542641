package web

import (
	"io"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/report"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
)

func auditsSection(title, fabric string) page {
	return page{Title: title, Fabric: fabric, Section: "Audits"}
}

func auditTabs(fabric string) []link {
	return []link{
		{"Audits", in(fabric, "audits")}, {"Resolved", in(fabric, "resolved")}, {"Waivers", in(fabric, "waivers")}, {"Schedules", in(fabric, "schedules")},
	}
}

func showAudits(q *request) error {
	list, err := q.svc.Audits.List(q.Context(), q.fabric(), false, q.cursor())
	if err != nil {
		return err
	}
	p := auditsSection("Audits", q.fabric())
	p.Live = slices.ContainsFunc(list.Items, func(a store.AuditInfo) bool { return a.State == store.Working })
	return q.show(p, auditsPage(q.fabric(), list))
}

func (f *fields) auditRequest() store.AuditRequest {
	return store.AuditRequest{Select: f.words("select"), Sample: f.duration("sample"), Stored: f.flag("stored")}
}

func createAudit(q *request) error {
	f := q.fields()
	r := f.auditRequest()
	if err := f.Err(); err != nil {
		return err
	}
	a, err := q.svc.Audits.Create(q.Context(), q.fabric(), r, "")
	if err != nil {
		return err
	}
	return q.done(at("audits", a.ID), "")
}

func showAudit(q *request) error {
	a, err := q.svc.Audits.Get(q.Context(), q.id())
	if err != nil {
		return err
	}
	p := auditsSection("Audit "+shortID(a.ID), a.Fabric)
	p.Live = a.State == store.Working
	return q.show(p, auditPage(a, findingFilter{Text: q.query("q"), Severity: q.query("severity"), Rule: q.query("rule"), Device: q.query("device")}))
}

var exportFormats = []struct {
	Format           report.Format
	Label, Extension string
}{{report.CSV, "CSV", "csv"}, {report.JSON, "JSON", "json"}, {report.HTML, "HTML", "html"}, {report.JUnit, "JUnit", "xml"}}

func exportAudit(q *request) error {
	for _, e := range exportFormats {
		if string(e.Format) == q.query("format") {
			return q.download("audit-"+q.id()+"."+e.Extension, e.Format.ContentType(), func(w io.Writer) error {
				return q.svc.Audits.Export(q.Context(), w, q.id(), e.Format)
			})
		}
	}
	return fail.Invalid.New("%q is not a format: use csv, json, html or junit", q.query("format"))
}

// planFix plans for the device of one finding, or for those of all above info.
func planFix(q *request) error {
	keys := q.fields().words("key")
	p, err := q.svc.Audits.Fix(q.Context(), q.id(), keys, "")
	if err != nil {
		return err
	}
	return q.done(withQuery(at("plans", p.ID), "audit", q.id(), "key", strings.Join(keys, " ")), "")
}

// unfixed says what to do about the findings that planFix made a plan for, if that plan came out empty.
func unfixed(q *request, v planView) ([]string, error) {
	if q.query("audit") == "" || v.Plan == nil || !v.Met() {
		return nil, nil
	}
	found, err := q.svc.Audits.Get(q.Context(), q.query("audit"))
	if err != nil || found.Fabric != v.Fabric {
		return nil, optional(err)
	}
	chosen, err := found.Choose(q.fields().words("key"))
	if len(chosen) == 0 {
		return nil, optional(err)
	}
	return service.WhatToDo(chosen), nil
}

func auditScope(r store.AuditRequest) string {
	scope := "Every device"
	if len(r.Select) > 0 {
		scope = names(r.Select)
	}
	if r.Stored {
		scope += ", from stored snapshots"
	}
	return scope
}

func showSchedules(q *request) error {
	all, err := q.svc.Schedules.List(q.Context(), q.fabric())
	if err != nil {
		return err
	}
	return q.show(auditsSection("Schedules", q.fabric()), schedulesPage(q.fabric(), all))
}

func createSchedule(q *request) error {
	f := q.fields()
	r := store.ScheduleRequest{Cron: f.text("cron"), Zone: f.text("zone"), AuditRequest: f.auditRequest()}
	if err := f.Err(); err != nil {
		return err
	}
	if _, err := q.svc.Schedules.Create(q.Context(), q.fabric(), r); err != nil {
		return err
	}
	return q.done(in(q.fabric(), "schedules"), "Added the schedule.")
}

func deleteSchedule(q *request) error {
	if err := q.svc.Schedules.Delete(q.Context(), q.fabric(), q.id()); err != nil {
		return err
	}
	return q.done(in(q.fabric(), "schedules"), "Removed the schedule.")
}
