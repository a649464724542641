package winof

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// ownPrefix starts the names of the policies and classes that a plan adds.
const ownPrefix = "lossless-"

const overrideHint = "give platform winof an override in the contract"

// draft is a config being edited.
type draft struct {
	facts conf.Tree
	device.Realized
}

func (d *draft) host() host { return view(conf.Config{Facts: d.facts, Settings: d.Settings}) }

func (d *draft) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(d.Warnings, text) {
		d.Warnings = append(d.Warnings, text)
	}
}

// Realize edits the host-wide DCB settings and each adapter's own.
func (p platform) Realize(c conf.Config, in qos.Intent) (device.Realized, error) {
	d := &draft{facts: c.Facts, Realized: device.Realized{Settings: c.Settings.Clone()}}
	ports, err := netDirectPorts(in.Knobs[knobPorts])
	if err != nil {
		return device.Realized{}, err
	}
	adapters := slices.SortedFunc(maps.Keys(in.Ports), portname.Compare)
	for _, name := range adapters {
		if _, ok := c.Facts[adapterPath(name)]; !ok {
			return device.Realized{}, fmt.Errorf("the host has no NVIDIA adapter named %q", name)
		}
		want := in.Ports[name]
		if err := errors.Join(d.adapter(name, want), d.classes(name, want, ports, in.Host != nil && in.Host.Persist)); err != nil {
			return device.Realized{}, fmt.Errorf("%s: %w", name, err)
		}
	}
	state, err := p.Parse(c.With(d.Settings))
	if err != nil {
		return device.Realized{}, err
	}
	if gaps := qos.Unmet(&state, in); len(gaps) > 0 {
		for _, name := range adapters {
			if err := refusePriorityZero(in.Ports[name]); err != nil {
				return device.Realized{}, fmt.Errorf("%s: %w", name, err)
			}
		}
		return device.Realized{}, fmt.Errorf("%s; Windows has one set of policies, PFC priorities and classes for all adapters, and one DSCP for a priority: %s", gaps[0], overrideHint)
	}
	d.warnOfOthers(c.Settings, adapters)
	d.State = &state
	return d.Realized, nil
}

// refusePriorityZero names the case that receiveMap has no entry for.
func refusePriorityZero(want *qos.PortIntent) error {
	for _, class := range want.Classes {
		for _, dscp := range class.DSCP.Values() {
			if class.Role == qos.Data && class.Priority == 0 && dscp>>3 != 0 && want.Trust != qos.TrustPCP {
				return fmt.Errorf("data at priority 0 needs a DSCP from 0 to 7, since the adapter is taken to receive DSCP %d at priority %d: use another priority or DSCP, or %s", dscp, dscp>>3, overrideHint)
			}
		}
	}
	return nil
}

func netDirectPorts(knob string) ([]int, error) {
	ports := []int{smbDirect}
	for text := range strings.FieldsFuncSeq(knob, func(r rune) bool { return r == ',' || r == ' ' }) {
		port, err := strconv.ParseUint(text, 10, 16)
		if err != nil || port == 0 {
			return nil, fmt.Errorf("knob %s: %q is not a port from 1 to 65535", knobPorts, text)
		}
		ports = append(ports, int(port))
	}
	return ports, nil
}

func (d *draft) warnOfOthers(before conf.Tree, ours []string) {
	shared := []conf.Path{willingPath, keyPFC, keyClass, keyPolicy}
	if before.Under(shared...).Equal(d.Settings.Under(shared...)) {
		return
	}
	h := d.host()
	others := slices.DeleteFunc(h.adapters(), func(name string) bool { return slices.Contains(ours, name) || !h.applies(name) })
	if len(others) > 0 {
		d.warn("DCB settings are host-wide, so they also change on %s", strings.Join(others, ", "))
	}
}

// setNumber writes a registry value unless it is in force already, and keeps the type of one that exists.
func (d *draft) setNumber(adapter, name string, value int) {
	path, prefix := registryPath(adapter, name), ""
	old, exists := d.Settings[path]
	if number(old).Is(value) {
		return
	}
	if exists && strings.HasPrefix(old, dword) {
		prefix = dword
	}
	d.Settings[path] = prefix + strconv.Itoa(value)
}

// adapter edits what belongs to one adapter, apart from its marking.
func (d *draft) adapter(name string, want *qos.PortIntent) error {
	h, nic := d.host(), cmp.Or(want.NIC, &qos.NICIntent{})
	delete(d.Settings, registryPath(name, regPending))
	if want.MTU.Set {
		d.setNumber(name, regJumbo, want.MTU.V+ethernetHeader)
	}
	if want.Lossless() != 0 && h.registry(name, regPause).V != 0 {
		d.setNumber(name, regPause, 0)
	}
	if want.NIC != nil && h.registry(name, regTechnology).Is(roceV1) {
		d.setNumber(name, regTechnology, roceV2)
	}
	for _, prio := range nic.DCQCN.Values() {
		if key := regDCQCN + strconv.Itoa(prio); h.registry(name, key).Is(0) {
			d.setNumber(name, key, 1)
		}
	}
	if len(nic.Params) > 0 {
		d.warn("DCQCN parameters are neither read nor set on Windows: use Mlx5Cmd -QoSConfig -Dcqcn")
	}
	switch {
	case nic.Force:
		return errors.New("force_tos has no counterpart on Windows, where a policy decides the marking: " + overrideHint)
	case nic.CNPDSCP.Or(cnpDSCP) != cnpDSCP || nic.CNPPriority.Or(cnpPriority) != cnpPriority:
		return fmt.Errorf("the marking of CNPs cannot be read or set through PowerShell, and is taken to be DSCP %d at priority %d: use those, or %s", cnpDSCP, cnpPriority, overrideHint)
	case nic.Retry.Set:
		return d.retry(name, nic.Retry.V)
	}
	return nil
}

func (d *draft) retry(adapter string, want qos.RetryLimit) error {
	if min(want.Limit, want.Period) < 0 || max(want.Limit, want.Period) > maxRetryValue {
		return fmt.Errorf("the retransmission limit and its period must be from 0 to %d, not %s", maxRetryValue, want)
	}
	if (want.Limit == 0) != (want.Period == 0) {
		return fmt.Errorf("the retransmission limit and its period must both be zero, or neither, not %s", want)
	}
	set := func(name string, value, fallback int) {
		if _, exists := d.Settings[registryPath(adapter, name)]; exists || value != fallback {
			d.Settings[registryPath(adapter, name)] = dword + strconv.Itoa(value)
		}
	}
	set(regRetryLimit, want.Limit, defaultRetry.Limit)
	set(regRetryPeriod, want.Period, defaultRetry.Period)
	return nil
}

// classes makes Windows own the adapter's DCB, and gives each class its PFC, marking and schedule.
func (d *draft) classes(adapter string, want *qos.PortIntent, ports []int, persist bool) error {
	if len(want.Classes) == 0 {
		return nil
	}
	if _, supported := d.Settings[adapterPath(adapter, keyQoS)]; !supported && d.host().fact(adapter, "index") != "" {
		return errors.New("Get-NetAdapterQos does not list the adapter: a virtual function, or a driver without DCB, cannot be managed")
	}
	if want.DCBX == qos.DCBXNegotiate && d.Settings[willingPath] == yes {
		d.warn("Willing is turned off although the contract allows negotiation: a willing Windows gives the card no RDMA policy")
	}
	if d.Settings[featurePath] == no {
		d.Settings[featurePath] = yes
	}
	d.Settings[willingPath], d.Settings[adapterPath(adapter, keyQoS)] = no, yes
	for _, prio := range want.Lossless().Values() {
		d.Settings[pfcPath(prio)] = ""
	}
	for _, prio := range want.NoPFC.Values() {
		delete(d.Settings, pfcPath(prio))
	}
	if want.Trust == qos.TrustPCP && d.host().fact(adapter, "vlan") == "" {
		d.warn("%s has no VLAN ID, so its frames may carry no PCP", adapter)
	}
	if sender := d.mark(adapter, want); sender != nil {
		for _, port := range ports {
			if err := d.policy(port, sender.Priority, persist); err != nil {
				return err
			}
		}
	}
	return d.schedule(want)
}

// mark fills the priority-to-DSCP table, and returns the class that the host's own RDMA must use.
// Without a mark to set, what the host sends now stays as it is.
func (d *draft) mark(adapter string, want *qos.PortIntent) (sender *qos.ClassIntent) {
	key := func(prio int) string { return regDSCP + strconv.Itoa(prio) }
	mark, h := cmp.Or(want.NIC, &qos.NICIntent{}).Mark, d.host()
	keeps := !mark.Set && want.Trust != qos.TrustPCP
	set := func(prio, dscp int) {
		if d.host().marks(adapter, prio) != dscp && (!keeps || !h.rdmaPriority(adapter).Is(prio)) {
			d.setNumber(adapter, key(prio), dscp)
			d.warn("%s", assumedDSCP)
		}
	}
	for prio := range 8 {
		dscp := h.marks(adapter, prio)
		elsewhere := slices.ContainsFunc(want.Classes, func(c qos.ClassIntent) bool { return c.DSCP.Has(dscp) && c.Priority != prio })
		if want.Retire.Has(dscp) || elsewhere {
			delete(d.Settings, registryPath(adapter, key(prio)))
		}
	}
	sender = want.Class(qos.Data)
	for i := range want.Classes {
		class := &want.Classes[i]
		if class.Role == qos.Data && mark.Set && class.DSCP.Has(mark.V) {
			sender = class
		}
	}
	for i := range want.Classes {
		class := &want.Classes[i]
		if class == sender && mark.Set {
			set(class.Priority, mark.V)
			continue
		}
		for _, dscp := range class.DSCP.Values() {
			// A data class gets its entry early, so that moving to it is only a change of policy.
			unready := class.Role == qos.Data && !class.DSCP.Has(d.host().marks(adapter, class.Priority))
			if unready || d.host().receiveMap(adapter)[dscp] != class.Priority {
				set(class.Priority, dscp)
			}
		}
	}
	if keeps {
		return nil
	}
	return sender
}

// policy gives a NetworkDirect port the priority, by editing the policies that match it or adding one.
func (d *draft) policy(port, priority int, persist bool) error {
	h, covered := d.host(), false
	for _, p := range readPolicies(h.facts.At(keyActive)) {
		switch {
		case p.port != port || p.priority < 0:
		case p.priority != priority:
			return fmt.Errorf("policy %q gives NetworkDirect port %d priority %d and is not in the local store: change it in Group Policy, or remove it with Remove-NetQosPolicy -PolicyStore ActiveStore", p.name, port, p.priority)
		case !persist || !h.facts.At(keyActive, p.name, keyVolatile).Exists():
			covered = true
		}
	}
	for _, p := range readPolicies(h.settings.At(keyPolicy)) {
		if p.port == port && p.priority >= 0 {
			p.priority, covered = priority, true
			d.Settings[conf.P(keyPolicy, p.name)] = p.value()
		}
	}
	if !covered {
		d.Settings[conf.P(keyPolicy, d.freeName(keyPolicy, "rdma-"+strconv.Itoa(port)))] = policy{port: port, priority: priority}.value()
	}
	return nil
}

func (d *draft) freeName(kind, base string) string {
	taken := d.host().settings.At(kind).Keys()
	name := ownPrefix + base
	for n := 2; slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, name) }); n++ {
		name = fmt.Sprintf("%s%s-%d", ownPrefix, base, n)
	}
	return name
}
