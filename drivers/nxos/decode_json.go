package nxos

import (
	"fmt"
	"strings"
)

// jsonReply reads a saved "| json" reply. A damaged one is skipped unless it is about QoS or ports.
func (d *decoder) jsonReply(text string) error {
	r, err := parseReply(text)
	if err != nil && (strings.Contains(text, "pmap") || strings.Contains(text, "TABLE_pfc") || strings.Contains(text, "TABLE_interface")) {
		return fmt.Errorf("damaged JSON: %w", err)
	}
	if r.release != "" {
		d.facts[factRelease], d.understood = firstWord(r.release), true
	}
	if m := chassisLine.FindStringSubmatch("cisco " + strings.TrimPrefix(r.chassis, "cisco ")); m != nil {
		d.facts[factModel] = m[1]
	}
	for _, row := range r.interfaces {
		if name := string(row["interface"]); row["eth_mtu"] != "" {
			d.reportLink(name, string(row["eth_mtu"]), string(row["eth_bw"]))
			d.report(name, keyBond, strings.TrimPrefix(strings.TrimPrefix(string(row["eth_bundle"]), portChannel), "Po"))
		}
	}
	for _, row := range r.pfc {
		d.report(string(row["if_name_str"]), keyPFC, strings.ToLower(string(row["admin"])))
	}
	for _, row := range r.network {
		// Only "show policy-map system" has both tables; a listing does not say what is attached.
		if len(r.policies) > 0 && r.policies[0].direction != "" {
			d.system[keyNetwork] = firstWord(string(row["xpmap-name"]))
		}
	}
	for _, row := range r.policies {
		if err := d.jsonPolicy(row); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) jsonPolicy(row policyRow) error {
	d.understood = true
	if k := keyword("service-policy type " + row.kind + " " + row.direction); attachments[k] != "" {
		d.system[k] = firstWord(row.attached)
		return nil
	}
	if isBuiltinPolicy(row.defined) {
		return nil
	}
	if row.kind != queuing.word() || row.defined == "" {
		return fmt.Errorf("policy-map %q: only queuing policies are read from JSON; save the text form", row.defined)
	}
	p := d.openPolicy(ref{queuing, row.defined})
	for _, class := range row.classes {
		body := p.enter(queuing, class.name)
		for _, a := range class.actions {
			switch {
			case a["prio-level"] != "":
				body[keyPriority] = fmt.Sprintf("level %s", a["prio-level"])
			case a["rem-bw-rate"] != "":
				body[keyBandwidth] = remaining + string(a["rem-bw-rate"])
			case a["qlim-size"] != "":
				body[keyLimit] = fmt.Sprintf("%s %s", a["qlim-size"], a["size-units"])
			case a["shape-max-rate"] != "":
				body["shape"] = fmt.Sprintf("min %s %s max %s %s", a["shape-min-rate"], a["min-rate-units"], a["shape-max-rate"], a["max-rate-units"])
			default:
				return fmt.Errorf("policy-map %q, class %q: the action with keys %v is not read from JSON; save the text form", row.defined, class.name, sortedKeys(a))
			}
		}
	}
	return nil
}
