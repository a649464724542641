package importer_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lossless-fabric/lossless/internal/importer"
)

func mockPort(id, device, cable int, name, more string) string {
	return fmt.Sprintf(`{"id": %d, "name": %q, "device": {"id": %d, "name": "d%d"}, "cable": {"id": %d}%s}`, id, name, device, device, cable, more)
}

func connectedTo(far ...string) string {
	return fmt.Sprintf(`, "connected_endpoints_type": "dcim.interface", "connected_endpoints_reachable": true, "connected_endpoints": [%s]`, strings.Join(far, ","))
}

func mockDevice(id int) string {
	return fmt.Sprintf(`{"id": %d, "name": "d%d", "device_type": {"id": 1}, "platform": {"slug": "cumulus-linux"}, "local_context_data": {"key": "hunter2"}}`, id, id)
}

var mockRows = map[string][]string{
	"devices": {mockDevice(1), mockDevice(2), mockDevice(3)},
	"cables": {
		`{"id": 1, "a_terminations": [], "b_terminations": [], "length": 100, "length_unit": {"value": "ft"}}`,
		`{"id": 2, "a_terminations": [], "b_terminations": [], "length": 2, "length_unit": {"value": "m"}}`,
	},
	"interfaces": {
		mockPort(1, 1, 1, "swp1", `, "speed": 400000000`+connectedTo(mockPort(2, 2, 1, "swp1", ""))),
		mockPort(2, 2, 1, "swp1", `, "speed": null`+connectedTo(mockPort(1, 1, 1, "swp1", ""))),
		mockPort(3, 1, 2, "swp2", connectedTo(mockPort(4, 3, 3, "swp1", ""))),
		mockPort(5, 1, 4, "swp3", `, "connected_endpoints": null`),
		mockPort(6, 2, 5, "swp9", `, "mgmt_only": true`+connectedTo(mockPort(7, 3, 5, "swp9", ""))),
	},
}

const mockOutline = `d1 cumulus
d2 cumulus
d3 cumulus
d1:swp1 d2:swp1 400G 31m
d1:swp2 d3:swp1
d2:swp9 d3:swp9 management
skipped f1: d1:swp3: its cable path ends before it reaches a port`

// mockNetBox serves two rows a page, under /nb, and names another server in next.
type mockNetBox struct {
	version, authorization string
	// tamper may answer a request itself, or change its offset.
	tamper func(w http.ResponseWriter, endpoint string, query url.Values) (answered bool)
}

func (m mockNetBox) start(t *testing.T) string {
	t.Helper()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request went to the host that next names") }))
	t.Cleanup(other.Close)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		endpoint, query := strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, "/nb/api/dcim/"), "/"), r.URL.Query()
		w.Header().Set("API-Version", m.version)
		switch {
		case r.Header.Get("Authorization") != m.authorization:
			http.Error(w, `{"detail": "Invalid token"}`, http.StatusForbidden)
			return
		case m.tamper != nil && m.tamper(w, endpoint, query):
			return
		case m.version == "4.6" && !query.Has("start") && !query.Has("brief"), m.version != "4.6" && query.Has("start"):
			t.Errorf("NetBox %s was asked %s", m.version, r.URL)
		}
		rows, key, count, next := mockRows[endpoint], "offset", strconv.Itoa(len(mockRows[endpoint])), "null"
		if query.Has("start") {
			key, count = "start", "null"
		}
		from, _ := strconv.Atoi(query.Get(key))
		if query.Set(key, strconv.Itoa(from+2)); from+2 < len(rows) {
			next = strconv.Quote(other.URL + "/api/?" + query.Encode())
		}
		fmt.Fprintf(w, `{"count": %s, "next": %s, "results": [%s]}`, count, next, strings.Join(rows[from:min(from+2, len(rows))], ","))
	}))
	t.Cleanup(server.Close)
	return server.URL + "/nb"
}

func fetch(t *testing.T, address, token string) *importer.Result {
	t.Helper()
	f, err := importer.FetchNetBox(t.Context(), address, token)
	if err != nil || strings.Contains(string(f.Data), "hunter2") {
		t.Fatalf("%v: %s", err, f.Data)
	}
	return build(t, string(f.Data))
}

func TestNetBoxTokensAndPaging(t *testing.T) {
	t.Parallel()
	expect(t, fetch(t, mockNetBox{version: "4.6", authorization: "Bearer nbt_key.hunter2"}.start(t), "nbt_key.hunter2\n"), mockOutline)
	r := fetch(t, mockNetBox{version: "3.7", authorization: "Token hunter2"}.start(t)+"/api/", "Token hunter2")
	expect(t, r, mockOutline)
	expectNote(t, r, "patch panels")
}

func TestNetBoxFilterSelectsDevices(t *testing.T) {
	t.Parallel()
	var filtered atomic.Int32
	m := mockNetBox{version: "4.3", tamper: func(_ http.ResponseWriter, endpoint string, q url.Values) bool {
		if endpoint == "devices" && q.Get("site") == "osl" || slices.Equal(q["device_id"], []string{"1", "2", "3"}) && !q.Has("site") {
			filtered.Add(1)
		}
		return false
	}}
	if fetch(t, m.start(t)+"/dcim/devices/?site=osl", ""); filtered.Load() != 6 {
		t.Errorf("%d of the 6 pages were filtered", filtered.Load())
	}
}

func TestNetBoxReadsThatStopShort(t *testing.T) {
	t.Parallel()
	secondPage := func(of, reply string, status int) func(http.ResponseWriter, string, url.Values) bool {
		return func(w http.ResponseWriter, endpoint string, q url.Values) bool {
			if endpoint != of || !q.Has("offset") {
				return false
			}
			http.Error(w, reply, status)
			return true
		}
	}
	breakout := mockPort(9, 1, 9, "swp7", connectedTo(mockPort(10, 2, 9, "swp7", ""), mockPort(11, 3, 9, "swp7", "")))
	for want, tamper := range map[string]func(http.ResponseWriter, string, url.Values) bool{
		"devices: NetBox counts 3 but its pages held 2": secondPage("devices", `{"count": 3, "results": [`+mockDevice(2)+`]}`, 200),
		"devices: its pages repeat":                     secondPage("devices", `{"next": "/?offset=2", "results": [`+mockDevice(2)+`]}`, 200),
		"interfaces: it answers HTTP 502":               secondPage("interfaces", "", 502),
		"interfaces: the reply is not a page":           secondPage("interfaces", "<html>", 200),
		"d1:swp7: it is connected to 2 ports":           secondPage("interfaces", `{"count": 3, "results": [`+breakout+`]}`, 200),
	} {
		if r := fetch(t, mockNetBox{version: "4.3", tamper: tamper}.start(t), ""); !r.Partial || !strings.Contains(outline(r), want) {
			t.Errorf("want a partial read with %q, got\n%s", want, outline(r))
		}
	}
}

func TestNetBoxRefusals(t *testing.T) {
	t.Parallel()
	guarded := mockNetBox{authorization: "Token right"}.start(t)
	moved := httptest.NewServer(http.RedirectHandler(guarded, http.StatusFound))
	defer moved.Close()
	missing := httptest.NewServer(http.NotFoundHandler())
	defer missing.Close()
	for want, address := range map[string]string{
		"give the address of its start page": missing.URL + "/dcim/sites/3/",
		"the token is missing, wrong":        guarded, "it redirects": moved.URL,
		"no user or password": strings.Replace(guarded, "//", "//admin:hunter2@", 1), "like https://": strings.TrimPrefix(guarded, "http://"),
	} {
		if _, err := importer.FetchNetBox(t.Context(), address, "hunter2"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
