package web_test

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/server"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

const markup = `<img src=x onerror="alert(1)">`

func TestEditingAnInventory(t *testing.T) {
	t.Parallel()
	h := harness.Serve(t, server.Config{})
	r := admin(t, h)
	const devices, leaf = "/fabrics/pod1/devices", "/fabrics/pod1/devices/leaf1"
	r.post("/fabrics", "name", "pod1").wants(t, http.StatusOK, "Created the fabric")
	r.post("/fabrics", "name", "pod1", "back", "/import").wants(t, http.StatusConflict, "already a fabric")

	const password = " s3cret: #1 "
	refused := r.post("/credentials", "back", "/credentials", "name", "switches", "username", "netops", "password", password, "key", "no PEM").
		wants(t, http.StatusUnprocessableEntity, `value="netops"`)
	stored := r.post("/credentials", "name", "switches", "username", "netops", "password", password).wants(t, http.StatusOK, "netops")
	if strings.Contains(refused.body+stored.body, "s3cret") || strings.Contains(refused.body, "no PEM") {
		t.Error("a page shows a secret")
	}

	add := []string{"back", devices, "name", "leaf1", "platform", "nxos", "address", "leaf1.example.net", "credential", "switches", "state", "planned"}
	r.post(devices, append(add, "labels", "rack")...).wants(t, http.StatusUnprocessableEntity, "write key=value", `value="leaf1.example.net"`, " open>")
	r.post(devices, append(add, "labels", "rack=r1", "ports", "Eth1/1-4")...).wants(t, http.StatusOK, "Saved leaf1", "rack=r1")
	r.post(devices, add...).wants(t, http.StatusConflict, "already a device")
	r.post("/credentials/switches/delete", "back", "/credentials").wants(t, http.StatusConflict, "pod1 uses")

	pin := "SHA256:" + strings.Repeat("A", 43)
	r.post("/fabrics/pod1/trust", "pins", "leaf1 "+pin, "back", leaf).wants(t, http.StatusOK, "Trusted 1 device")
	r.post(leaf, append(add, "back", leaf, "role", "tor", "version", "2")...).wants(t, http.StatusPreconditionFailed, "now at 3", `value="tor"`, `name="version" value="3"`)
	r.post(leaf, append(add, "role", "tor", "version", "3")...).wants(t, http.StatusOK, "Saved leaf1")
	if d, err := h.Service.Devices.Get(h.Admin(), "pod1", "leaf1"); err != nil || d.Device.Role != "tor" || len(d.Device.Pins) != 1 || len(d.Device.Labels) != 0 {
		t.Errorf("after the edit the device is %+v (%v)", d.Device, err)
	}

	presets, err := h.Service.Contracts.Presets(h.Admin(), "pod1")
	if err != nil || len(presets) == 0 {
		t.Fatal(presets, err)
	}
	for i, p := range presets {
		r.get("/fabrics/pod1/contract/edit?preset="+p.Name).wants(t, http.StatusOK, p.Source)
		r.post("/fabrics/pod1/contract/edit", "source", p.Source).wants(t, http.StatusOK, "Saved as version "+strconv.Itoa(i+1), "nxos")
	}

	r.post("/fabrics/pod1/schedules", "back", "/fabrics/pod1/schedules", "cron", "daily").wants(t, http.StatusUnprocessableEntity, "five fields", `value="daily"`)
	added := r.post("/fabrics/pod1/schedules", "cron", "0 2 29 2 *", "zone", "Asia/Tokyo").wants(t, http.StatusOK, "Asia/Tokyo")
	r.post(regexp.MustCompile(`action="(\S+/delete)"`).FindStringSubmatch(added.body)[1]).wants(t, http.StatusOK, "No schedules")

	exported := r.get("/fabrics/pod1/export").wants(t, http.StatusOK, pin, "kind: contract")
	document, _, _ := strings.Cut(exported.body, "---\n")
	r.post("/fabrics/pod1/document", "source", strings.Replace(document, "tor", "spine", 1)).wants(t, http.StatusOK, "updated", "role: spine")
	r.post(leaf+"/delete").wants(t, http.StatusOK, "Removed leaf1", "No devices")
	r.post("/fabrics/pod1/delete", "name", "pod", "back", "/fabrics/pod1/document").wants(t, http.StatusUnprocessableEntity, "Type pod1")
	r.post("/fabrics/pod1/delete", "name", "pod1").wants(t, http.StatusOK, "Welcome")
	r.get("/fabrics/pod1").wants(t, http.StatusNotFound, "no fabric")
}

func TestRolloutOptionsAndActions(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, smallLab(sim.Compliant))
	h.Edit("contract.yaml", "min: 150KB", "min: 300KB")
	r := admin(t, h)
	newest := func() store.Rollout {
		list, err := h.Service.Rollouts.List(h.Admin(), "lab", store.Cursor{})
		if err != nil {
			t.Fatal(err)
		}
		return list.Items[0]
	}
	plan := r.settled(r.post("/fabrics/lab/plans", "select", "role=leaf", "canary", "no", "waves", "1")).wants(t, http.StatusOK, "2 waves")

	later := r.post(plan.path+"/start", "start_at", "2099-07-01T22:00", "zone", "Europe/Berlin", "on_failure", "pause", "max_pauses", "7")
	if o := newest().Options; !o.StartAt.Equal(time.Date(2099, 7, 1, 20, 0, 0, 0, time.UTC)) || o.OnFailure != "pause" || *o.MaxPauses != 7 {
		t.Errorf("the options are %+v", o)
	}
	r.post(later.path+"/skip", "devices", "leaf9", "reason", "typed in full", "back", later.path).wants(t, http.StatusUnprocessableEntity, "leaf9", `value="typed in full"`)
	r.settled(r.post(later.path+"/abort")).wants(t, http.StatusOK, "Aborted by admin")
	// The page no longer has the form, and must still say why it failed.
	r.post(later.path+"/pause", "back", later.path).wants(t, http.StatusConflict, "Cannot pause")

	h.Inject(lab.Fault{Device: "leaf1", Kind: lab.Kind(sim.Refuse)})
	rollout := r.post(plan.path+"/start", "no_gates", "on", "promote", "manual")
	r.await(rollout.path, "/retry")
	r.post(rollout.path + "/retry")
	r.await(rollout.path, "promote to start the next")
	for newest().State != store.Succeeded {
		r.post(rollout.path+"/promote", "back", rollout.path).wants(t, http.StatusOK)
		r.await(rollout.path, "promote to start the next", "Rollout succeeded")
	}

	snapshots, err := h.Service.Snapshots.List(h.Admin(), "lab", "leaf2", store.Cursor{})
	if err != nil || len(snapshots.Items) != 2 {
		t.Fatal(snapshots, err)
	}
	was, is := snapshots.Items[1].ID, snapshots.Items[0].ID
	r.get("/fabrics/lab/compare?from="+was+"&to="+is).wants(t, http.StatusOK, `class="add"`, "300000")
	r.settled(r.post("/fabrics/lab/plans", "restore", was)).wants(t, http.StatusOK, "Back to snapshot", "min-threshold 150000", "Roll out")
}

func TestEveryLinkLeadsToAPageAndMarkupStaysText(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, smallLab(sim.Compliant))
	h.Inject(lab.Fault{Device: "leaf1", Kind: "ecn-off"})
	h.Edit("contract.yaml", "mode:", "# "+markup+"\nmode:")
	h.Edit("fabric.yaml", "devices:\n", "devices:\n  - {name: other, managed: false, role: '"+markup+"', labels: {note: '"+markup+"'}}\n")
	r := admin(t, h)
	audit := r.settled(r.post("/fabrics/lab/audits", "sample", "0s")).wants(t, http.StatusOK, "Plan a fix")
	plan := r.settled(r.post(audit.path + "/fix"))
	r.settled(r.post(plan.path+"/start", "reason", markup, "no_gates", "on", "allow", "loss")).wants(t, http.StatusOK, "succeeded", markup)
	r.post("/fabrics/lab/freeze", "reason", markup).wants(t, http.StatusOK, markup)
	r.post("/fabrics/lab/waivers", "reason", markup, "days", "1", "device", "spine1").wants(t, http.StatusOK, "Waived")

	// Of the pages that differ only in a name, an id or a query's value, one is enough.
	kind := regexp.MustCompile(`=[a-z0-9-]*|/\w*\d\w*`)
	seen := map[string]bool{}
	for queue := []string{"/fabrics/lab/devices/other", "/fabrics/lab/trace?from=host1&to=host2", "/events?q=" + url.QueryEscape(markup)}; len(queue) > 0; queue = queue[1:] {
		if key := kind.ReplaceAllString(queue[0], "*"); !seen[key] {
			seen[key] = true
			page := r.get(queue[0]).wants(t, http.StatusOK)
			if strings.Contains(page.body, "<img src=x") && strings.HasPrefix(page.header.Get("Content-Type"), "text/html") {
				t.Errorf("%s has the markup as markup", queue[0])
			}
			queue = append(queue, page.links()...)
		}
	}
	for _, key := range []string{"/pushes*", "/snapshots*", "/rollouts*/record", "/audits*/findings*", "/audits*/export?format*"} {
		if !seen[key] {
			t.Errorf("no link leads to %s", key)
		}
	}
}

func TestAFixThatPlansNothingSaysWhatToDo(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, lab.Config{Spines: 1, Leaves: 2, Hosts: 2, Platforms: []string{"cumulus"}, State: sim.Compliant, Idle: true})
	h.Edit("contract.yaml", "mode: lossless", "mode: lossless\nvalidated: {speed: 10G}")
	found := harness.JSON[service.AuditView](h, 2, "audit", "lab", "--sample", "0s")
	i := slices.IndexFunc(found.Findings, func(f service.Finding) bool { return f.Rule == "profile-portable" })
	if i < 0 {
		t.Fatalf("the findings are %+v", found.Findings)
	}
	r := admin(t, h)
	for _, key := range []string{found.Findings[i].Key, ""} {
		plan := r.settled(r.post("/audits/"+found.ID+"/fix", "key", key)).wants(t, http.StatusOK, "A push cannot fix this", "Run a marked load test")
		r.get(plan.path+"?audit=gone").wants(t, http.StatusOK, "No device needs a change")
	}
}

func TestARoleOnAnAbsentFabricIsWarnedOf(t *testing.T) {
	t.Parallel()
	h := harness.Serve(t, server.Config{})
	r := admin(t, h)
	r.post("/fabrics", "name", "pod1").wants(t, http.StatusOK)
	r.post("/users", "name", "ann", "roles", "operator:pod2").wants(t, http.StatusOK, "Added ann. Warning: there is no fabric", "pod2")
	r.post("/users/ann", "roles", "viewer:pod3").wants(t, http.StatusOK, "Changed ann. Warning: there is no fabric", "pod3")
	testenv.Contains(t, h.Must(0, "user", "add", "ci", "--no-password", "--role", "viewer:pod2"), `no fabric "pod2"`, "viewer:pod2")
	u := harness.JSON[service.UserInfo](h, 0, "user", "roles", "ci", "viewer", "operator:pod1", "admin:pod4")
	if len(u.Grants) != 3 || len(u.Warnings) != 1 || !strings.Contains(u.Warnings[0], "pod4") {
		t.Errorf("the user is %+v", u)
	}
}
