package sonic

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/portname"
)

// release is a SONiC branch, such as 202411.
type release int

const (
	firstWritable release = 202305 // gNMI native write is built in
	lastShortPath release = 202311 // paths have no "localhost"
	anyWREDName   release = 202505 // thresholds of any WRED profile may be replaced
	freeWRED      release = 202511 // WRED is unchecked, and buffer profiles may be added
	newest        release = 202605
)

// The older forms of request that a live read may record.
const (
	shortPaths  = "short"  // origin sonic-db, without "localhost"
	targetPaths = "target" // the database is the prefix's target
)

var branchNumber = regexp.MustCompile(`(?:^|\D)(20[12]\d(?:0[1-9]|1[0-2]))(?:\d\d)?(?:\D|$)`)

// release reads the branch from a build version: SONiC.202411.12-abc, 20241110.08 or master.
func (d database) release() (r release, sure bool) {
	facts := d[system]["localhost"]
	if strings.Contains(facts["version"], "master") {
		return newest, true
	}
	if m := branchNumber.FindStringSubmatch(facts["version"]); m != nil {
		n, _ := strconv.Atoi(m[1])
		return release(n), true
	}
	if facts["paths"] == shortPaths {
		return lastShortPath, false
	}
	return freeWRED, false
}

// skuGroup finds the HwSKU in GCU's lists. The newest GCU matches Broadcom names by substring.
func (d database) skuGroup(r release) (skuGroup, bool) {
	sku := strings.ToLower(d.about("hwsku"))
	if strings.HasPrefix(sku, "cisco-8") {
		return skuGroup{asic: "cisco-8000"}, true
	}
	for _, g := range listedSKUs {
		if r < g.since || g.until != 0 && r >= g.until {
			continue
		}
		loose := r >= newest && !strings.HasPrefix(g.asic, "spc")
		for name := range strings.FieldsSeq(g.names) {
			if strings.EqualFold(name, sku) || loose && strings.Contains(sku, strings.ToLower(name)) {
				return g, true
			}
		}
	}
	return skuGroup{}, false
}

var asicTitles = strings.NewReplacer("spc1", "Spectrum", "spc", "Spectrum-", "th", "Tomahawk", "td", "Trident")

func (d database) asic() string {
	g, _ := d.skuGroup(newest)
	return asicTitles.Replace(g.asic)
}

// updater predicts what a switch's GCU refuses (field_operation_validators.py of sonic-utilities).
type updater struct {
	release release
	sku     string
	asic    string
	listed  bool
}

func newUpdater(d database) updater {
	r, _ := d.release()
	g, listed := d.skuGroup(r)
	// A template names no model, and gets the benefit of the doubt.
	return updater{release: r, sku: d.about("hwsku"), asic: g.asic, listed: listed || d.about("hwsku") == ""}
}

// checks reports whether GCU has a validator for the table.
func (u updater) checks(t table) bool {
	return t == watchdogs || t == pools || t == profiles || t == wredProfiles && u.release < freeWRED
}

// refusal is why GCU will not make an edit, or "". tableExists is about the edit's table.
func (u updater) refusal(e edit, tableExists bool) string {
	if !u.checks(e.table) || e.table == profiles && e.whole() && u.release >= freeWRED {
		return ""
	}
	if rule := u.rule(e, tableExists); rule != "" {
		return fmt.Sprintf("on %d %s", u.release, rule)
	}
	if !u.listed {
		return fmt.Sprintf("HwSKU %q is not on the list of models whose %s it changes on %d", u.sku, e.table, u.release)
	}
	return ""
}

func (u updater) rule(e edit, tableExists bool) string {
	switch e.table {
	case watchdogs:
		switch {
		case !tableExists:
			return "it cannot create the PFC_WD table (`sudo pfcwd interval 200` on the switch does)"
		case e.key == watchdogGlobal && e.whole():
			return "it cannot add or remove PFC_WD|GLOBAL"
		case e.key == watchdogGlobal && !e.replacesOnly(pollInterval):
			return "it replaces only POLL_INTERVAL in PFC_WD|GLOBAL"
		}
	case wredProfiles:
		if e.whole() {
			return "it cannot add or remove a WRED profile (one that only the fabric's ports share is edited in place)"
		}
		if !e.replacesOnly("green_min_threshold", "green_max_threshold", "green_drop_probability") {
			return "it replaces only a profile's green thresholds and probability"
		}
		if u.release < anyWREDName && !strings.EqualFold(e.key, "AZURE_LOSSLESS") {
			return "it changes no WRED profile but AZURE_LOSSLESS"
		}
	case pools:
		allowed := e.key == losslessPool && e.replacesOnly("size", "xoff") || e.key == "egress_lossy_pool" && e.replacesOnly("size")
		if !allowed || u.release >= freeWRED || u.asic == "td2" {
			return "it does not make this change to a buffer pool"
		}
	case profiles:
		if !e.replacesOnly(alphaField, "xoff") || u.asic == "td2" && !e.replacesOnly(alphaField) {
			return "it replaces only dynamic_th and, on most ASICs, xoff in a buffer profile"
		}
		// The exact-match validator drops only path elements with a digit before it looks a field up.
		if u.release < freeWRED && !strings.ContainsAny(e.key, "0123456789") {
			return "it changes only buffer profiles with a digit in their name"
		}
	}
	return ""
}

var priorityList = regexp.MustCompile(`^[0-7](,[0-7])*$`)

// blocked is why no Set can lead to the database, or "": GCU validates the whole result with YANG.
func (u updater) blocked(d database) string {
	if u.release < firstWritable {
		return fmt.Sprintf("release %d has no gNMI write", u.release)
	}
	if d[system]["localhost"]["paths"] == targetPaths {
		return "this gNMI server is read-only: it does not know the origin " + origin
	}
	for _, t := range slices.Concat(bindingTables, []table{profiles, bonds}) {
		if key, fault := firstFault(d[t], func(key string) string { return u.invalid(d, t, key) }); fault != "" {
			return fmt.Sprintf("the whole configuration must pass YANG, and %.80q %s", string(t)+"|"+key, fault)
		}
	}
	return ""
}

// firstFault finds the first key in order that has a fault, without sorting the many that have none.
func firstFault[V entry | string](m map[string]V, faultOf func(key string) string) (first, fault string) {
	for key := range m {
		if found := faultOf(key); found != "" && (fault == "" || portname.Compare(key, first) < 0) {
			first, fault = key, found
		}
	}
	return first, fault
}

func (u updater) invalid(d database, t table, key string) string {
	if s := parseSpan(key); slices.Contains(bindingTables, t) && s.card == "" {
		if t == queues && d.about("switch_type") == "voq" {
			return "lacks the host and ASIC that a VOQ switch's keys have"
		}
		if len(s.ports) > 1 {
			return "joins several ports in one key"
		}
		if name := s.ports[0]; len(d[ports]) > 0 && d[ports][name] == nil && name != mapsGlobal && name != "CPU" {
			return "names a port that does not exist"
		}
	}
	e := d[t][key]
	_, fault := firstFault(e, func(field string) string {
		switch to, value := referenced(t, field), e[field]; {
		case t == profiles && field == "mode", t == bonds && field == "members":
			return "has the obsolete field " + field
		case (field == pfcEnable || field == watchdogEnable) && !priorityList.MatchString(value) && (value != "" || u.release < freeWRED):
			return fmt.Sprintf("has %s %q, which is not a list such as 3,4", field, value)
		case to == "" || value == null || strings.HasPrefix(value, "pg_lossless_") && generatedName.MatchString(value):
		case strings.HasPrefix(value, "["):
			return "has a reference in brackets, the form of 202106 and older"
		case d[to][value] == nil:
			return fmt.Sprintf("names %s %q, which does not exist", to, value)
		}
		return ""
	})
	return fault
}
