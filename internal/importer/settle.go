package importer

import (
	"cmp"
	"maps"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/fabric"
)

var (
	managementRole = regexp.MustCompile(`(^|[^a-z])(oob|pdu|bmc|ipmi)|mgmt|management|console|out.of.band`)
	managementName = regexp.MustCompile(`(^|[^a-z])(oob([^a-z]|$|sw|mgmt)|(mgmt|management)[^a-z]?(sw|leaf|spine|tor))`)
)

func (e *entry) outOfBand() bool {
	return managementRole.MatchString(fold(e.Role)) || managementName.MatchString(fold(e.Name))
}

// settleDevices lays what the sources say over what is stored.
func (b *builder) settleDevices() {
	unmanaged := map[string]int{}
	for _, e := range b.devices.all {
		_, unknownBefore := b.Specs.Get(e.Platform)
		if e.fresh {
			e.Role = cmp.Or(fold(e.said.role), e.Role)
			platform := b.platform(e.said.place, e.said.platform)
			// A source's vague "ubuntu" does not undo a platform that someone has settled.
			if _, err := b.Specs.Get(platform); err == nil || unknownBefore != nil {
				e.Platform = cmp.Or(platform, e.Platform, b.mapped(e.Role), b.mapped("*"))
			}
		}
		if spec, err := b.Specs.Get(e.Platform); err == nil {
			e.spec = &spec
		}
		if !e.fresh {
			continue
		}
		switch {
		case e.spec == nil:
			e.Managed = fabric.Unmanaged
			unmanaged[e.Platform]++
		case e.said.managed != "":
			if err := e.Managed.UnmarshalText([]byte(e.said.managed)); err != nil {
				e.Managed = fabric.Unmanaged
				b.note(e.said.place, e.Name, "it is unmanaged, because %v", err)
			}
		case unknownBefore != nil && e.outOfBand():
			e.Managed = fabric.Unmanaged
			b.note(e.said.place, e.Name, "it is unmanaged, because it is out-of-band equipment")
		case unknownBefore != nil:
			e.Managed = ""
		}
		b.settleAddress(e)
		b.settleRest(e)
	}
	for _, e := range b.devices.fresh {
		b.settlePair(e)
	}
	for _, platform := range slices.Sorted(maps.Keys(unmanaged)) {
		if platform == "" {
			b.note(place{}, "", "unmanaged for lack of a platform: %d; add a source that gives it, or use --map ROLE=PLATFORM or --map '*=PLATFORM'", unmanaged[""])
		} else {
			b.note(place{}, "", "unmanaged because %q is not one of our platforms: %d; if it is, use --map '%s=PLATFORM'", platform, unmanaged[platform], platform)
		}
	}
}

func (b *builder) mapped(key string) string {
	for given := range b.Platforms {
		if key != "" && fold(given) == key {
			return b.platforms[key]
		}
	}
	return ""
}

// matchedKeys does not ask whether a key changed anything, so that a repeated import reads like the first.
func (b *builder) matchedKeys() []string {
	named := map[string]bool{"*": true}
	for _, e := range b.devices.fresh {
		named[fold(e.said.platform)], named[e.Role] = true, true
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.Platforms)), func(key string) bool { return key == "" || !named[fold(key)] })
}

var states = map[string]fabric.State{
	"active": fabric.Active, "planned": fabric.Planned, "staged": fabric.Planned, "inventory": fabric.Planned,
	"offline": fabric.OutOfService, "failed": fabric.OutOfService, "decommissioning": fabric.OutOfService,
	"decommissioned": fabric.OutOfService, "retired": fabric.OutOfService, "out-of-service": fabric.OutOfService,
}

func (b *builder) settleRest(e *entry) {
	if state, ok := states[strings.Join(words(e.said.status), "-")]; ok {
		if e.State = state; state == fabric.Active {
			e.State = ""
		}
	} else if e.said.status != "" {
		b.note(e.said.place, e.Name, "status %q was left out: use active, planned or out-of-service", e.said.status)
	}
	if e.said.credential != "" {
		var problems document.Problems
		if problems.CheckName("", e.said.credential); len(problems) == 0 {
			e.Credential = e.said.credential
		} else {
			b.note(e.said.place, e.Name, "its credential was left out: give the name of a stored one")
		}
	}
	if e.said.labels != nil {
		labels := fabric.Labels{}
		maps.Copy(labels, e.Labels)
		maps.Copy(labels, e.said.labels)
		e.Labels = labels
	}
	if e.said.ports != "" && e.spec != nil {
		if _, err := fabric.ExpandPorts(e.said.ports, *e.spec); err != nil {
			b.note(e.said.place, e.Name, "its RoCE ports were left out: %v", err)
		} else {
			e.Ports = []string{e.said.ports}
		}
	}
}

func (b *builder) settlePair(e *entry) {
	if e.said.pair == "" {
		return
	}
	peer := b.devices.find(e.said.pair, nil)
	if peer == nil || peer == e || cmp.Or(peer.Pair, e.Name) != e.Name || cmp.Or(e.Pair, peer.Name) != peer.Name {
		b.note(e.said.place, e.Name, "its pair %q was left out: it is not another device, or one of the two has another pair", e.said.pair)
		return
	}
	e.Pair, peer.Pair = peer.Name, e.Name
}

func withoutPrefix(address string) string {
	if prefix, err := netip.ParsePrefix(strings.ReplaceAll(address, " ", "")); err == nil {
		return prefix.Addr().String()
	}
	return address
}

var hostName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]*$`)

func isAddress(address string) bool {
	host, port, _ := net.SplitHostPort(fabric.WithPort(address, 22))
	n, _ := strconv.Atoi(port)
	_, err := netip.ParseAddr(host)
	// Digits alone are an IP address that a spreadsheet took for a number, or a slip.
	return n > 0 && n < 1<<16 && (err == nil || hostName.MatchString(host) && strings.ContainsFunc(host, unicode.IsLetter))
}

func (b *builder) settleAddress(e *entry) {
	address := withoutPrefix(e.said.address)
	if address != "" && !isAddress(address) {
		// What stands before an @ may be a password.
		b.note(e.said.place, e.Name, "address %q was left out: write a host name or an IP address", address[strings.LastIndex(address, "@")+1:])
		address = ""
	}
	if address == "" && e.Address == "" && e.said.fallbackAddress != e.Name && isAddress(e.said.fallbackAddress) {
		address = e.said.fallbackAddress
	}
	if host, _, _ := net.SplitHostPort(e.Address); address != "" && address != host {
		e.Address = address
	}
	port, _ := strconv.Atoi(strings.TrimSuffix(e.said.sshPort, ".0"))
	if port == 0 || port == 22 || e.spec == nil {
		return
	}
	host, _, _ := net.SplitHostPort(fabric.WithPort(cmp.Or(e.Address, e.Name), port))
	switch ssh := net.JoinHostPort(host, strconv.Itoa(port)); {
	case !isAddress(ssh):
		b.note(e.said.place, e.Name, "SSH port %d was left out: it makes no address with %q", port, host)
	case e.spec.Endpoints[0].Protocol == device.SSH:
		e.Address = ssh
	case len(e.spec.Endpoints) > 1:
		e.SSHAddress = ssh
	}
}
