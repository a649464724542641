package eos

import (
	"slices"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// leaf meets the reference intent on Ethernet1 and Ethernet2.
const leaf = `! Command: show running-config
! device: leaf1 (DCS-7060DX5-64S, EOS-4.33.1F)
hostname leaf1
username admin secret sha512 $6$hunter2
!
qos profile GPU
   qos trust dscp
   shape rate 90 percent
   !
   uc-tx-queue 1
      no priority
      bandwidth percent 40
   !
   uc-tx-queue 3
      no priority
      bandwidth percent 60
      random-detect ecn minimum-threshold 150 kbytes maximum-threshold 3000 kbytes max-mark-probability 7
   !
   priority-flow-control on
   priority-flow-control priority 3 no-drop
!
interface Ethernet1
   mtu 9214
   no switchport
   ip address 192.0.2.0/31
   service-profile GPU
!
interface Ethernet2
   switchport access vlan 20
   service-profile GPU
!
interface Ethernet3
!
interface Vlan20
   mtu 9100
   ip address virtual 192.0.2.129/25
!
priority-flow-control pause watchdog default timeout 0.20
priority-flow-control pause watchdog action drop
!
end
`

// leafWith replaces text in leaf, given as pairs of old and new.
func leafWith(pairs ...string) string {
	text := leaf
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(text, pair[0]) {
			panic("the configuration has no " + pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

func leafPlus(lines string) string { return leafWith("!\nend\n", lines+"\nend\n") }

func files(texts ...string) (all []device.File) {
	for _, text := range texts {
		all = append(all, device.File{Name: "leaf1.cfg", Data: []byte(text)})
	}
	return all
}

func decode(t *testing.T, texts ...string) conf.Config {
	t.Helper()
	c, err := platform{}.Decode(files(texts...))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func parse(t *testing.T, c conf.Config) *qos.State {
	t.Helper()
	state, err := platform{}.Parse(c)
	if err != nil {
		t.Fatal(err)
	}
	return &state
}

func reference() (qos.Intent, *qos.PortIntent) {
	return conformance.Reference(device.Switch, []string{"Ethernet1", "Ethernet2"})
}

func fails(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}
