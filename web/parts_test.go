package web

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/a-h/templ"
	"github.com/google/go-cmp/cmp"

	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/audit/path"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/web/internal/draw"
)

func TestWhatDevicesSayStaysText(t *testing.T) {
	const said = `"><script>alert(1)</script>`
	ctx := context.WithValue(t.Context(), requestKey{}, &request{Request: httptest.NewRequest(http.MethodGet, "/", nil)})
	p := service.PushView{Diff: "@@ -1 +1 @@\n+" + said}
	p.Device, p.Error, p.Attention, p.Before, p.After, p.Transcript = said, said, said, "a", "b", []device.Exchange{{Sent: said, Reply: said}}
	f := service.Finding{Finding: audit.Finding{Device: said, Message: "LLDP sees " + said, Found: said, Evidence: said, Ports: []string{said}}}
	hops := []audit.Hop{{Device: said, Port: said, Egress: true, Verdict: path.Unprotected, Problems: []path.Problem{{Message: said}}}, {Device: "b"}}
	graph := fabric.NewGraph(&fabric.Fabric{Name: "f", Devices: []fabric.Device{{Name: said}}}, nil)
	for name, c := range map[string]templ.Component{
		"push": pushPage(p), "finding": findingPage(store.AuditInfo{}, f), "findings": findingList("a", []service.Finding{f}),
		"trace": tracePage(traceView{Trace: &audit.Trace{Forward: hops}}), "topology": topologyCard(drawTopology(ctx, graph, standings{})),
	} {
		var page strings.Builder
		if err := c.Render(ctx, &page); err != nil || strings.Contains(page.String(), "<script") || !strings.Contains(page.String(), "&lt;script&gt;") {
			t.Errorf("%s (%v):\n%s", name, err, &page)
		}
	}
}

func TestOnlyTheWholeIsAHundredPercent(t *testing.T) {
	got := []string{share(299_999_999, 300_000_000), share(3, 3), share(1, 3), share(0, 0)}
	if diff := cmp.Diff([]string{"99.9%", "100%", "33.3%", "–"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAWideTraceKeepsItsBrokenHopInView(t *testing.T) {
	var hops []audit.Hop
	for i := range 20 {
		into := audit.Hop{Device: "spine" + digits(i+1), Verdict: path.Protected}
		if i == 17 {
			into.Verdict = path.Unprotected
		}
		hops = append(hops, audit.Hop{Device: "leaf1", Egress: true, Verdict: path.Protected}, into)
	}
	d := traceDiagram("f", hops)
	spines := d.Rows[1].Boxes
	if len(spines) != draw.MaxBoxes || spines[0].Label != "spine18" || spines[0].Class != "bad" || spines[len(spines)-1].Label != "13 more" {
		t.Errorf("the spines are %+v", spines)
	}
	for _, l := range d.Links {
		if (l.Class == "bad") != (l.B.Box == 0) {
			t.Errorf("the link to box %d is %s", l.B.Box, l.Class)
		}
	}
}

func TestADeviceThatNoAuditSawIsNotCompliant(t *testing.T) {
	g := fabric.NewGraph(&fabric.Fabric{Devices: []fabric.Device{{Name: "a"}, {Name: "b"}}}, nil)
	var a service.AuditView
	for devices, want := range []standing{unaudited, unaudited, compliant} {
		a.ID, a.Summary.Devices = "id", devices
		if got := standingsOf(g, a).of(g.Nodes[1]); got != want {
			t.Errorf("after an audit of %d of 2 devices, one is %s", devices, got)
		}
	}
}

func TestEventsLinkToPagesThatExist(t *testing.T) {
	t.Parallel()
	mux := http.NewServeMux()
	for _, r := range Routes() {
		mux.Handle(r.Pattern, http.NotFoundHandler())
	}
	for kind, want := range map[string]string{
		"gate.pass": "rollouts", "push.done": "rollouts", "wave.started": "rollouts", "phase.started": "rollouts", "findings.opened": "audits", "trial.started": "trials",
		"checkup.started": "checkups", "storm.started": "storms", "validation.started": "validations", "discovery.started": "discoveries", "advice.started": "recommendations",
	} {
		page := subjectPage(store.Event{Kind: kind, Subject: "7"})
		if _, route := mux.Handler(httptest.NewRequest(http.MethodGet, "http://example.net"+page, nil)); route != "GET /"+want+"/{id}" {
			t.Errorf("%s leads to %q, which is the route %q", kind, page, route)
		}
	}
}
