package eos

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestObservation(t *testing.T) {
	t.Parallel()
	seen := observedIn(t, []byte(`[
		{"interfaces": {
			"Ethernet1": {"lineProtocolStatus": "up", "bandwidth": 4e11, "interfaceMembership": "Member of Port-Channel5"},
			"Ethernet2": {"lineProtocolStatus": "down", "interfaceMembership": "Member of Port-Channel5"},
			"Port-Channel5": {"memberInterfaces": {"Ethernet1": {}}}}},
		{"intfQueueCounters": {"Ethernet1": {"queueCounters": {"2": "-", "3": "41"}}}},
		{"lldpNeighbors": {
			"Ethernet1": {"lldpNeighborInfo": [{"systemName": "gpu1", "neighborInterfaceInfo": {"interfaceIdType": "macAddress", "interfaceId": "0200.0000.0001", "interfaceDescription": "ens1"}}]},
			"Ethernet2": {"lldpNeighborInfo": [{"systemName": "spine1", "neighborInterfaceInfo": {"interfaceIdType": "interfaceName", "interfaceId": "\"swp7\""}}]}}},
		{"vrfs": {"default": {"peers": {"192.0.2.1": {"peerState": "Established"}, "192.0.2.3": {"peerState": "Active"}}}}},
		{"vrfs": {"default": {"instList": {"1": {"ospfNeighborEntries": [{"adjacencyState": "full"}, {"adjacencyState": "init"}]}}}}},
		{"vrfs": {"default": {"isisInstances": {"A": {"neighbors": {"1": {"adjacencies": [{"state": "up"}]}}}}}}}]`))
	one, two := seen.Port("Ethernet1"), seen.Port("Ethernet2")
	testenv.Is(t, "the links", fmt.Sprint(len(seen.Ports), one.Up, one.Speed, one.Bundled, two.Up, two.Bundled), "2 true 400000 true false false")
	testenv.Is(t, "the marks", fmt.Sprint(one.Get(qos.QueueMarks, 2), one.Get(qos.QueueMarks, 3)), "unknown 41")
	testenv.Is(t, "the neighbours' ports", one.Neighbours[0].Port+" "+two.Neighbours[0].Port, "ens1 swp7")
	testenv.Is(t, "adjacencies", seen.Adjacencies, qos.Some(3))
}

// stub is a switch that answers the requests which hold a key of replies, and refuses the rest.
func stub(t *testing.T, replies map[string]string) device.Conn {
	t.Helper()
	replies[`"show version"`] = "{}"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		for request, result := range replies {
			if strings.Contains(string(body), request) {
				fmt.Fprintf(w, `{"result":[{},%s]}`, result)
				return
			}
		}
		fmt.Fprint(w, `{"error":{"code":1003,"message":"unconverted command"}}`)
	}))
	t.Cleanup(server.Close)
	c, err := Spec().Dial(t.Context(), device.Target{Address: server.Listener.Addr().String(), Trust: device.Trust{Plaintext: true}, Timeouts: Spec().Timeouts})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func TestCommandsWithoutJSON(t *testing.T) {
	t.Parallel()
	seen, err := stub(t, map[string]string{
		`"show interfaces"`: `{"interfaces":{"Ethernet4/1":{"lineProtocolStatus":"up"}}}`,
		`"text","cmds":["enable","show lldp neighbors"]`: `{"output":"Port  Neighbor Device ID  Neighbor Port ID  TTL\nEt4/1  spine1  swp7  120\n"}`,
	}).Observe(t.Context())
	testenv.Is(t, "the error", err, nil)
	testenv.Is(t, "what is seen", fmt.Sprint(seen.Port("Ethernet4/1").Neighbours, seen.Port("Ethernet4/1").Readings, seen.Adjacencies), "[{spine1 swp7 }] [] unknown")
}

func TestCutConfigurationIsRefused(t *testing.T) {
	t.Parallel()
	_, err := stub(t, map[string]string{`"show running-config`: `{"output":"interface Ethernet1\n   mtu 92"}`, `"show interfaces"`: "{}"}).Read(t.Context())
	fails(t, err, "cut short")
}
