package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/server"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// rest calls the API as curl would. headers are names and values in turn.
func rest(t *testing.T, h *harness.Harness, status int, route, body string, headers ...string) (string, http.Header) {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, h.URL+"/api/v1"+strings.TrimPrefix(path, "/api/v1"), strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+h.Token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != status {
		t.Fatalf("%s: %s, want %d (%v)\n%s", route, reply.Status, status, err, text)
	}
	return string(text), reply.Header
}

func TestTheMainJobOverREST(t *testing.T) {
	t.Parallel()
	h := harness.Serve(t, server.Config{})
	l, err := lab.Start(lab.Config{Spines: 1, Leaves: 1, Hosts: lab.None, State: sim.Compliant})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	h.Lab = l
	docs := l.Documents()
	call := func(status int, route, body string, headers ...string) string {
		t.Helper()
		text, _ := rest(t, h, status, route, body, headers...)
		return text
	}
	testenv.Contains(t, call(404, "GET /nope", ""), `"status":404`, "no operation GET /api/v1/nope")
	if text, header := rest(t, h, 405, "DELETE /fabrics", ""); header.Get("Allow") != "GET" || !strings.Contains(text, `"status":405`) {
		t.Errorf("a wrong method gives %v and %s", header, text)
	}
	call(401, "GET /fabrics", "", "Authorization", "Bearer wrong")
	testenv.Contains(t, call(200, "GET /openapi.json", "", "Authorization", ""), "/api/v1/rollouts")

	files, _ := json.Marshal(map[string]any{"files": []map[string]string{
		{"name": "good.yaml", "text": docs.Credentials + "---\n" + docs.Fabric},
		{"name": "bad.yaml", "text": strings.Replace(docs.Contract, "priority: 3", "priority: 11", 1)},
	}})
	problem, header := rest(t, h, 422, "POST /imports", string(files))
	testenv.Contains(t, problem+header.Get("Content-Type"), `"location":"bad.yaml:4"`, "11", "0 to 7", "application/problem+json")
	testenv.Contains(t, call(200, "GET /fabrics", "")+call(200, "GET /credentials", ""), `{"items":[]}`+"\n"+`{"items":[]}`)
	if echoed := call(422, "POST /imports", `{"files": "password: hunter2"}`); strings.Contains(echoed, "hunter2") {
		t.Errorf("a refused request is echoed: %s", echoed)
	}

	call(200, "PUT /credentials/lab", docs.Credentials)
	call(200, "PUT /fabrics/lab", regexp.MustCompile(`  pins: .*\n`).ReplaceAllString(docs.Fabric, ""))
	call(200, "PUT /fabrics/lab/contract", docs.Contract)
	testenv.Contains(t, h.Must(3, "plan", "lab"), "lossless device trust")
	h.Stdin = "yes\n"
	testenv.Contains(t, h.Must(0, "device", "trust", "lab"), "SHA256:", "2 devices")

	document, header := rest(t, h, 200, "GET /fabrics/lab", "")
	testenv.Contains(t, call(200, "PUT /fabrics/lab", document, "If-Match", header.Get("ETag")), "unchanged")
	call(412, "PUT /fabrics/lab", document, "If-Match", `"1"`)
	testenv.Contains(t, call(200, "GET /fabrics/lab/devices?limit=1", ""), "leaf1", `"next":"1"`)
	testenv.Contains(t, call(404, "GET /fabrics/lab/devices/leaf9", ""), "leaf9")

	h.Inject(lab.Fault{Device: "spine1", Kind: lab.Kind(sim.EditPFCOff), Save: true})
	h.Inject(lab.Fault{Device: "spine1", Kind: lab.Kind(sim.EditUnrelated)})
	_, header = rest(t, h, 202, "POST /fabrics/lab/plans", "", "Idempotency-Key", "a")
	plan := header.Get("Location")
	id := plan[strings.LastIndex(plan, "/")+1:]
	testenv.Contains(t, call(202, "POST /fabrics/lab/plans", "", "Idempotency-Key", "a"), id)
	testenv.Contains(t, call(200, "GET "+plan+"/progress", ""), "data: ", `"state":"ready"`)
	testenv.Contains(t, call(200, "GET "+plan, ""), "priority-flow-control mode on")
	testenv.Contains(t, h.Must(2, "plan", "lab", "--plan", id), "spine1: the running configuration has unsaved edits")

	_, header = rest(t, h, 202, "POST /rollouts", `{"plan": "`+id+`", "allow": "flap", "no_gates": true}`)
	rollout := header.Get("Location")
	testenv.Contains(t, call(200, "GET "+rollout+"/progress", ""), `"state":"succeeded"`)
	pushed := regexp.MustCompile(`"before":"(\w+)","after":"(\w+)"`).FindStringSubmatch(call(200, "GET "+rollout+"/pushes", ""))
	testenv.Contains(t, call(200, "GET /snapshots/"+pushed[1]+"/diff/"+pushed[2], ""), `\n-  priority-flow-control mode off\n+  priority-flow-control mode on`)
	testenv.Contains(t, call(409, "POST "+rollout+"/pause", ""), "succeeded")
	call(200, "POST "+rollout+"/rollback", "")
	testenv.Contains(t, call(200, "GET "+rollout+"/progress", ""), `"state":"rolled-back"`)
	testenv.Contains(t, h.Dumps()["spine1 saved"], "priority-flow-control mode off")

	call(200, "PUT /fabrics/lab/contract", docs.Contract+"dcbx: advertise\n")
	testenv.Contains(t, call(409, "POST /rollouts", `{"plan": "`+id+`", "allow": "flap"}`), "plan again")
	testenv.Contains(t, call(200, "GET /fabrics/lab/contracts/1/diff/2", ""), `+dcbx: advertise`)
	testenv.Contains(t, call(409, "DELETE /credentials/lab", ""), "fabric lab uses")

	password := regexp.MustCompile(`password: "(\w+)"`).FindStringSubmatch(docs.Credentials)[1]
	stored, _ := os.ReadFile(h.Path("lossless.db"))
	log, _ := os.ReadFile(h.Path("lossless.db-wal"))
	if all := call(200, "GET /credentials", "") + call(200, "GET /events", "") + string(stored) + string(log); len(stored) == 0 || strings.Contains(all, password) {
		t.Error("the password is in a reply or in the database")
	}
}
