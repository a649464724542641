package access

import (
	"cmp"
	"encoding/json"
	"maps"
	"mime/multipart"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-chi/chi/v5"

	"github.com/lossless-fabric/lossless/api"
	"github.com/lossless-fabric/lossless/internal/auth"
	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/store/storetest"
	"github.com/lossless-fabric/lossless/internal/testenv"
	"github.com/lossless-fabric/lossless/web"
)

// route is a row of the API's or the web UI's table.
type route struct {
	method, path string
	// role is empty for a route without a rule.
	role auth.Role
	// op is nil for a page, and for what the router has besides.
	op      *huma.Operation
	schemas huma.Registry
}

func (r route) String() string { return r.method + " " + r.path }

// outsideTables is the rule of what the router serves without an operation.
var outsideTables = []string{
	"GET /healthz", "GET /readyz", "GET /metrics",
	"GET /api/v1/openapi.json", "GET /api/v1/openapi.yaml", "GET /api/v1/openapi-3.0.json", "GET /api/v1/openapi-3.0.yaml",
}

// routesOf lists what a router really serves, and the pages.
func routesOf(t *testing.T, router chi.Routes, pages []web.Route) (all []route) {
	description := api.Mount(chi.NewRouter(), &service.Service{})
	operations := api.Operations(description)
	err := chi.Walk(router, func(method, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		r := route{method: method, path: path, schemas: description.Components.Schemas}
		if i := slices.IndexFunc(operations, func(o *huma.Operation) bool { return o.Method == method && o.Path == path }); i >= 0 {
			r.op = operations[i]
			r.role, _ = r.op.Extensions["x-role"].(auth.Role)
		} else if slices.Contains(outsideTables, r.String()) {
			r.role = auth.Public
		}
		all = append(all, r)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range pages {
		method, path, _ := strings.Cut(page.Pattern, " ")
		all = append(all, route{method: method, path: path, role: page.Role})
	}
	slices.SortFunc(all, func(a, b route) int { return strings.Compare(a.String(), b.String()) })
	return all
}

func unruled(routes []route) (names []string) {
	for _, r := range routes {
		if r.role != auth.Public && !slices.Contains(auth.Roles, r.role) {
			names = append(names, r.String())
		}
	}
	return names
}

// things names one of everything, by the segment of a path that comes before it.
type things map[string]string

// populate rolls the lab out, and makes one of everything else.
func populate(t *testing.T, h *harness.Harness, webhookURL string) things {
	s, ctx := h.Service, h.Admin()
	h.Must(0, "webhook", "add", "chat", webhookURL, "--events", "*")
	audit := harness.JSON[service.AuditView](h, 2, "audit", "lab", "--sample", "0s")
	h.Must(0, "apply", "lab", "--yes", "--allow", "reboot", "--direct", "--no-gates", "--no-canary", "--waves", "100%")
	rollout := testenv.Must(s.Rollouts.List(ctx, "lab", store.Cursor{})).Items[0]
	push := testenv.Must(s.Rollouts.Pushes(ctx, rollout.ID, 0, store.Cursor{})).Items[0]
	all := things{
		"fabrics": "lab", "devices": push.Device, "plans": rollout.Plan, "rollouts": rollout.ID, "pushes": push.ID, "snapshots": push.Before,
		"audits": audit.ID, "findings": audit.Findings[0].Key, "contracts": "1", "credentials": "lab", "webhooks": "chat", "schemas": "contract",
		"users": "spare", "tokens": account(h, "spare", "viewer:lab").ID, "{action}": "pause",
	}
	for _, kind := range []string{"checkups", "discoveries"} {
		all[kind] = testenv.Must(client.Post[store.Work](t.Context(), h.Client(), "/fabrics/lab/"+kind, struct{}{})).ID
		testenv.Must(client.Follow(t.Context(), h.Client(), "/"+kind+"/"+all[kind], func(w store.Work) bool { return w.State == store.Working }))
	}
	// These take minutes to run, and a route needs only their fabric.
	testenv.Must(0, storetest.Open(t, filepath.Join(h.Config.Data, "lossless.db")).Write(ctx, func(tx *store.Tx) error {
		for path, kind := range map[string]store.SurveyKind{"storms": "storm", "recommendations": "advice", "validations": "validation"} {
			all[path] = store.NewID()
			testenv.Must(0, tx.AddSurvey(ctx, store.Survey{Kind: kind, Work: store.Work{ID: all[path], Fabric: "lab", State: store.Broken, Error: "not run"}}))
		}
		all["trials"] = store.NewID()
		return tx.AddTrial(ctx, store.Trial{ID: all["trials"], Fabric: "lab", State: store.TrialFailed})
	}))
	return all
}

// fill gives a route's path real names. What lies below a fabric may be unknown: the fabric decides.
func (all things) fill(path string) string {
	segments := strings.Split(strings.TrimSuffix(path, "{$}"), "/")
	last := ""
	for i, segment := range segments {
		if strings.HasPrefix(segment, "{") {
			last = cmp.Or(all[segment], all[segments[i-1]], last)
			segments[i] = cmp.Or(last, "unknown")
		}
	}
	return strings.Join(segments, "/")
}

const otherContract = "kind: contract\nfabric: lab\nmode: lossless\nroce: {dscp: 26, priority: 3}\n"

// example is the least value that a schema takes, so that a request gets as far as its authorisation.
func (all things) example(r route, name string, s *huma.Schema) any {
	if s.Ref != "" {
		s = r.schemas.SchemaFromRef(s.Ref)
	}
	switch {
	case len(s.Enum) > 0:
		return s.Enum[0]
	case s.Format == "date-time":
		return "2099-01-01T00:00:00Z"
	case s.Type == huma.TypeObject:
		value := map[string]any{}
		for _, key := range s.Required {
			value[key] = all.example(r, key, s.Properties[key])
		}
		if s.Properties["files"] != nil && r.op.OperationID == "import" {
			value["files"], value["dry_run"] = []service.File{{Name: "contract.yaml", Text: otherContract}}, true
		}
		return value
	case s.Type == huma.TypeArray:
		return []any{all.example(r, name, s.Items)}
	case s.ContentEncoding == "base64":
		return []byte("x")
	case s.Type == huma.TypeString:
		return cmp.Or(all[name+"s"], "x")
	case s.Type == huma.TypeBoolean:
		return false
	}
	return 1
}

// call sends a route a well-formed request.
func (all things) call(c *caller, r route) reply {
	c.t.Helper()
	path, contentType, body := all.fill(r.path), "", ""
	switch {
	case r.op == nil && r.method == http.MethodPost:
		contentType, body = pageForm(c)
	case r.op == nil:
		path += "?format=csv"
	default:
		path += "?"
		for _, p := range r.op.Parameters {
			if p.In == "query" && p.Required {
				path += p.Name + "=" + strings.Trim(string(testenv.Must(json.Marshal(all.example(r, p.Name, p.Schema)))), `"[]`) + "&"
			}
		}
		if b := r.op.RequestBody; b != nil {
			contentType, body = slices.Sorted(maps.Keys(b.Content))[0], otherContract
			if contentType == "application/json" {
				body = string(testenv.Must(json.Marshal(all.example(r, "", b.Content[contentType].Schema))))
			}
		}
	}
	return c.do(r.method, path, contentType, body)
}

func pageForm(c *caller) (contentType, body string) {
	var text strings.Builder
	w := multipart.NewWriter(&text)
	for name, value := range map[string]string{"csrf": c.csrf(), "name": "fresh", "dry_run": "on"} {
		_ = w.WriteField(name, value) // to memory
	}
	testenv.Must(testenv.Must(w.CreateFormFile("files", "contract.yaml")).Write([]byte(otherContract)))
	_ = w.Close()
	return w.FormDataContentType(), text.String()
}
