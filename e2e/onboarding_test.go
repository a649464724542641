package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/cli"
	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/server"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func saveAs(t *testing.T, h *harness.Harness, name, text string) string {
	t.Helper()
	if err := os.WriteFile(h.Path(name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return h.Path(name)
}

// unknownLab starts a lab that no server has imported, and returns its password.
func unknownLab(t *testing.T, c lab.Config) (*lab.Lab, string) {
	t.Helper()
	l, err := lab.Start(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	return l, regexp.MustCompile(`password: "(.*)"`).FindStringSubmatch(l.Documents().Credentials)[1]
}

func TestGettingStarted(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/getting-started.md")
	if err != nil {
		t.Fatal(err)
	}
	h := harness.Serve(t, server.Config{})
	var password string
	h.Lab, password = unknownLab(t, lab.Config{Spines: 1, Leaves: 2, Hosts: 3, Platforms: []string{"nxos", "cumulus"}, State: sim.Brownfield, Idle: true})
	actual, was := []string{"USER", sim.Username, "PASSWORD", password}, h.Dumps()
	for _, d := range h.Lab.Devices() {
		actual = append(actual, d.Name+".example.net", h.Lab.Box(d.Name).Endpoints.Address)
	}
	printed := map[string]string{}
	for _, block := range regexp.MustCompile("(?s)```(\\w+) ?(\\S*)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		if block[1] != "sh" {
			text := strings.NewReplacer(actual...).Replace(block[3])
			if strings.Contains(text, "example.net") {
				t.Fatalf("the lab lacks a device of\n%s", text)
			}
			saveAs(t, h, block[2], text)
			continue
		}
		for line := range strings.Lines(block[3]) {
			line, comment, _ := strings.Cut(line, "# exits with ")
			line, into, redirected := strings.Cut(line, ">")
			want, _ := strconv.Atoi((comment + "0")[:1])
			args := strings.Fields(line)[1:]
			for i, word := range args {
				if strings.Contains(word, ".") || i > 0 && args[i-1] == "--dir" {
					args[i] = h.Path(word)
				}
			}
			exit, stdout, stderr := h.Run(args...)
			if printed[args[0]] += stdout + stderr; exit != want {
				t.Fatalf("%s: exit status %d\n%s%s", line, exit, stdout, stderr)
			}
			if redirected {
				saveAs(t, h, strings.TrimSpace(into), stdout)
			}
		}
	}
	testenv.Contains(t, printed["doctor"], "6 of 6 devices can be read")
	testenv.Contains(t, printed["import"], "devices +6", "links +5", "contract pod1: created")
	for _, m := range h.Lab.Mistakes() {
		testenv.Contains(t, printed["discover"], "differs: "+m.Device+" ")
		testenv.Contains(t, printed["audit"], m.Device)
	}
	testenv.Contains(t, h.Must(0, "plan", "pod1", "--select", "host2,host3"), "No changes")
	testenv.Contains(t, h.Must(0, "import", h.Path("pod1/fabric.yaml"), h.Path("pod1/contract.yaml"), "--prune"), "fabric pod1: unchanged", "contract pod1: unchanged")
	if all := fmt.Sprint(printed, h.Must(0, "export", "pod1"), h.Must(0, "events")); strings.Contains(all, password) || strings.Contains(all, sim.PlantedSecret) {
		t.Errorf("a secret was printed:\n%s", all)
	}
	sameDumps(t, h, was)

	saveAs(t, h, "leaf2.cfg", was["leaf2"])
	testenv.Contains(t, h.Must(0, "discover", "--from", h.Path("leaf2.cfg")), "kind: contract\nmode: lossless\nroce: {dscp: [26], priority: 3")
	testenv.Contains(t, h.Must(1, "discover", "--from", saveAs(t, h, "bare.cfg", "hostname bare\nfeature lldp\ninterface Ethernet1/1\n  mtu 9216\n"), "--platform", "nxos"), "no contract to infer")
}

func TestImportOfInventories(t *testing.T) {
	t.Parallel()
	h := harness.Serve(t, server.Config{})
	hosts := saveAs(t, h, "hosts", "[leaves]\nleaf[1:2] ansible_network_os=cisco.nxos.nxos ansible_password=hunter2\n[spines]\nspine1\n")
	cables := saveAs(t, h, "cables.csv", "From;From Port;To;To Port\nleaf1;Eth1/1;spine1;swp1\nleaf2;Eth1/1;spine1;swp1\n")

	var out, log strings.Builder
	noServer := cli.Env{Stdin: strings.NewReader(""), Stdout: &out, Stderr: &log, Getenv: func(string) string { return "" }}
	if exit := cli.Run(t.Context(), noServer, "import", "--dry-run", "-o", "json", hosts, cables); exit != 0 {
		t.Fatalf("exit status %d: %s", exit, &log)
	}
	testenv.Contains(t, out.String(), "\n  \"devices\": [", "\n  \"links\": [", "\n  \"skipped\": [", `"a": "leaf1:Ethernet1/1"`, "is already cabled", `"managed": false`)
	_, preview, found := strings.Cut(out.String(), `"sources"`)
	if onServer := h.Must(0, "import", "--dry-run", "-o", "json", hosts, cables); !found || !strings.Contains(onServer, preview) {
		t.Errorf("the server previews\n%s\nand the command alone\n%s", onServer, &out)
	}

	testenv.Contains(t, h.Must(1, "import", hosts), "--fabric")
	contract := saveAs(t, h, "contract.yaml", "kind: contract\nmode: lossless\nroce: {dscp: 106, priority: 3}\n")
	testenv.Contains(t, h.Must(1, "import", contract, hosts, "--fabric", "pod1"), "ToS byte")
	h.Must(1, "export", "pod1")
	saveAs(t, h, "contract.yaml", "kind: contract\nmode: lossless\nroce: {dscp: AF31, priority: 3}\necn: {min: 150 kB, max: 3 MB}\n")
	testenv.Contains(t, h.Must(0, "import", contract, hosts, cables, "--fabric", "pod1", "--map", "spine=cumulus"), "devices +3", "links +1", "contract pod1: created")

	one := saveAs(t, h, "one.csv", "Name,OS\nleaf1,nxos\n")
	testenv.Contains(t, h.Must(0, "import", one, "--fabric", "pod1"), "unchanged")
	testenv.Contains(t, h.Must(0, "import", one, cables, "--fabric", "pod1", "--prune"), "unchanged", "nothing was pruned")
	testenv.Contains(t, h.Must(0, "import", one, "--fabric", "pod1", "--prune"), "devices +0 ~0 -2, links +0 ~0 -1")

	netbox := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Token hunter2":
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Path == "/api/dcim/devices/":
			fmt.Fprint(w, `{"results": [{"id": 1, "name": "leaf9", "device_type": {}, "platform": {"slug": "arista-eos"}}]}`)
		default:
			fmt.Fprint(w, `{"results": []}`)
		}
	}))
	defer netbox.Close()
	testenv.Contains(t, h.Must(1, "import", "--netbox", netbox.URL, "--fabric", "pod1"), "the token is missing")
	request := service.ImportRequest{Fabric: "pod1", NetBox: &service.NetBox{URL: netbox.URL, Token: "hunter2"}}
	if _, err := client.Post[service.ImportResult](t.Context(), h.Client(), "/imports", request); err != nil {
		t.Fatal(err)
	}
	exported := h.Must(0, "export", "pod1")
	if testenv.Contains(t, exported, "name: leaf9, platform: eos", "dscp: AF31"); strings.Contains(exported+out.String()+h.Must(0, "events"), "hunter2") {
		t.Error("a password was kept")
	}
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	h := harness.Serve(t, server.Config{})
	l, password := unknownLab(t, lab.Config{Spines: 1, Leaves: 2, Hosts: lab.None, Platforms: []string{"nxos", "cumulus", "eos"}})
	at := func(name string) string { return l.Box(name).Endpoints.Address }
	pins := regexp.MustCompile(`pins: \[.*\]`).FindString(l.Documents().Fabric)
	forbidding := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer forbidding.Close()
	l.Box("leaf2").SetAway(true)
	h.Must(0, "import", saveAs(t, h, "all.yaml", fmt.Sprintf(`
{kind: credential, name: right, username: %[1]s, password: %[2]s}
---
{kind: credential, name: reader, username: %[3]s, password: %[2]s}
---
{kind: credential, name: wrong, username: %[1]s, password: hunter2}
---
kind: fabric
name: pod1
defaults: {credential: right}
devices:
  - {name: fine, platform: nxos, address: %[5]q, audit_credential: reader, %[4]s}
  - {name: name, platform: nxos, address: "no..such"}
  - {name: port, platform: eos, address: %[7]q, %[4]s}
  - {name: identity, platform: cumulus, address: %[6]q}
  - {name: login, platform: cumulus, address: %[6]q, credential: wrong, audit_credential: reader, %[4]s}
  - {name: privilege, platform: cumulus, address: %[8]q, plaintext: true}
  - {name: feature, platform: junos, address: %[5]q, %[4]s}
  - {name: other, managed: false}
`, sim.Username, password, sim.ReadOnlyUsername, pins, at("spine1"), at("leaf1"), at("leaf2"), forbidding.Listener.Addr().String())))
	checkup := harness.JSON[service.Checkup](h, 2, "doctor", "pod1")
	for _, d := range checkup.Devices {
		if d.OK != (d.Device == "fine") || !d.OK && (d.Fails != device.Failure(d.Device) || d.Advice == "") {
			t.Errorf("%+v", d)
		}
	}
	if len(checkup.Devices) != 7 || checkup.Failed != 6 {
		t.Errorf("%d of %d failed", checkup.Failed, len(checkup.Devices))
	}
	testenv.Contains(t, h.Must(2, "doctor", "pod1", "--select", "port,feature"), "port fails", "management api http-commands", "set system services netconf ssh")
	testenv.Contains(t, h.Must(3, "discover", "pod1", "--select", "fine,port"), "unread: port: ")
}

func TestReplaceADevice(t *testing.T) {
	t.Parallel()
	shape := lab.Config{Spines: 1, Leaves: 2, Hosts: lab.None, Platforms: []string{"cumulus"}, State: sim.Compliant, Idle: true}
	h := harness.Start(t, shape)
	testenv.Contains(t, h.Must(1, "device", "replace", "spine1", "--yes"), "no snapshot of the old spine1")
	good := harness.JSON[struct{ ID string }](h, 0, "snapshot", "take", "lab", "spine1")
	h.Inject(lab.Fault{Device: "spine1", Kind: lab.Kind(sim.EditPFCOff)})
	h.Must(0, "snapshot", "take", "lab", "spine1")

	shape.State = sim.Factory
	spare, password := unknownLab(t, shape)
	h.Must(0, "import", saveAs(t, h, "spare.yaml", fmt.Sprintf("{kind: credential, name: spare, username: %s, password: %s}", sim.Username, password)))
	h.Edit("fabric.yaml", h.Lab.Box("spine1").Endpoints.Address+`"`, spare.Box("spine1").Endpoints.Address+`", credential: spare`)
	links, err := client.List[fabric.Link](t.Context(), h.Client(), "/fabrics/lab/links", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	h.Edit("fabric.yaml", links[0].A.String(), links[0].A.Device+":swp60")
	testenv.Contains(t, h.Must(1, "device", "replace", "lab", "spine1"), "not confirmed")
	testenv.Contains(t, h.Must(2, "doctor", "lab"), "identity fails")

	text := h.Must(2, "device", "replace", "spine1", "--yes")
	testenv.Contains(t, text, "snapshot "+good.ID, "should lead to "+links[0].A.Device+":swp60, and leads to "+links[0].A.String())
	again := harness.JSON[service.Replacement](h, 2, "device", "replace", "lab", "spine1")
	if again.Snapshot.ID != good.ID || again.Old != again.New || again.Old.Release == "" || len(again.Cabling) != 1 {
		t.Errorf("the second time: %+v", again)
	}
	h.Must(0, "apply", "lab", "--plan", again.Plan.ID, "--yes", "--allow", "flap", "--soak", "0s", "--no-gates")
	testenv.Contains(t, h.Must(0, "plan", "lab", "--select", "spine1"), "No changes")
}

func TestAPresetCanBeImported(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, lab.Config{Spines: 1, Leaves: 1, Hosts: lab.None})
	name := harness.JSON[[]service.Preset](h, 0, "contract", "presets", "lab")[0].Name
	testenv.Contains(t, h.Must(1, "contract", "presets", "lab", "nope"), `no preset "nope"`)
	h.Stdin = h.Must(0, "contract", "presets", "lab", name)
	h.Must(0, "import", "-")
	testenv.Is(t, "the newest contract", h.Must(0, "contract", "show", "lab"), h.Stdin)
}
