package diagnose_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"github.com/lossless-fabric/lossless/drivers/connectx"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/diagnose"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func readContract(text string) *contract.Contract {
	return testenv.Must(contract.ReadFile("contract", []byte("kind: contract\nroce: {dscp: 26, priority: 3}\n"+text), nil))
}

func TestTwoNCCLRuns(t *testing.T) {
	const rdma, socket = "NCCL INFO Using network IB", "NCCL INFO Using network Socket"
	run := func(gbytes, log string) device.File {
		return device.File{Name: "run.txt", Data: fmt.Appendf(nil, "node1:7:7 [0] %s\r\n[1,0]<stdout>:# Avg bus bandwidth    : %s \r\n", log, gbytes)}
	}
	for _, c := range []struct {
		normal, disabled device.File
		want             string
	}{
		{run("44.1", ""), run("2.1", ""), "pass yes: it is 21.0 times"},
		{run("2.2", ""), run("2.1", ""), "fail no: disabling it changes nothing"},
		{run("2.8", ""), run("2.1", ""), "unknown"},
		{run("2.1", ""), run("44.1", ""), "unknown"},
		{run("2.2", rdma), run("2.1", socket), "warning the log shows RDMA"},
		{run("9", socket), run("2.1", socket), "fail no: the normal run's log shows sockets"},
		{run("9", "NCCL INFO NCCL_IB_DISABLE set by environment to 1."), run("2.1", ""), "fail no: the normal run has NCCL_IB_DISABLE=1"},
		{run("2.1", socket), run("44", rdma), "run.txt used RDMA"},
		{run("", ""), run("2.1", ""), "run.txt must hold one finished run"},
		{run("0", ""), run("2.1", ""), "run.txt shows no bus bandwidth"},
	} {
		proof, err := diagnose.CompareNCCL(device.Specs{connectx.Spec()}, c.normal, c.disabled)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(proof.Verdict, " ", proof.Steps[0].Detail)
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

// frame is UDP over IPv4, or over tagged IPv6.
func frame(tos uint8, port layers.UDPPort, opcode byte, tagged bool) []byte {
	mac := net.HardwareAddr{2, 0, 0, 0, 0, 1}
	all := []gopacket.SerializableLayer{
		&layers.Ethernet{SrcMAC: mac, DstMAC: mac, EthernetType: layers.EthernetTypeIPv4},
		&layers.IPv4{Version: 4, TOS: tos, Protocol: layers.IPProtocolUDP, SrcIP: net.IPv4(192, 0, 2, 1), DstIP: net.IPv4(192, 0, 2, 2)},
	}
	if tagged {
		all = []gopacket.SerializableLayer{
			&layers.Ethernet{SrcMAC: mac, DstMAC: mac, EthernetType: layers.EthernetTypeDot1Q},
			&layers.Dot1Q{Priority: 3, Type: layers.EthernetTypeIPv6},
			&layers.IPv6{Version: 6, TrafficClass: tos, NextHeader: layers.IPProtocolUDP, SrcIP: net.ParseIP("2001:db8::1"), DstIP: net.ParseIP("2001:db8::2")},
		}
	}
	out := gopacket.NewSerializeBuffer()
	all = append(all, &layers.UDP{SrcPort: 50000, DstPort: port}, gopacket.Payload(append([]byte{opcode}, make([]byte, 200)...)))
	testenv.Must(0, gopacket.SerializeLayers(out, gopacket.SerializeOptions{FixLengths: true}, all...))
	return out.Bytes()
}

// captures writes the frames in both formats, cut to a snapshot length.
func captures(frames ...[]byte) (pcap, pcapng []byte) {
	const snap = 96
	var a, b bytes.Buffer
	classic, ng := pcapgo.NewWriter(&a), testenv.Must(pcapgo.NewNgWriter(&b, layers.LinkTypeEthernet))
	testenv.Must(0, classic.WriteFileHeader(snap, layers.LinkTypeEthernet))
	for _, f := range frames {
		info := gopacket.CaptureInfo{CaptureLength: snap, Length: len(f)}
		testenv.Must(0, classic.WritePacket(info, f[:snap]))
		testenv.Must(0, ng.WritePacket(info, f[:snap]))
	}
	testenv.Must(0, ng.Flush())
	return a.Bytes(), b.Bytes()
}

func TestCaptures(t *testing.T) {
	good := [][]byte{frame(106, 4791, 10, false), frame(106, 4791, 10, false), frame(107, 4791, 10, true), frame(104, 4791, 0x11, false), frame(194, 4791, 0x81, false), frame(0, 9999, 0, false)}
	for want, frames := range map[string][][]byte{
		"pass: [data 26 ECT(0) - 2] [data 26 CE 3 1] [cnp 48 ECT(0) - 1] [ack 26 not-ECT - 1]": good,
		"Data marking fail 3 of 4":         append(slices.Clone(good), frame(2, 4791, 10, false)),
		"CNP marking fail 1 of 2":          append(slices.Clone(good), frame(18, 4791, 0x81, false)),
		"ECN warning 0 of 1":               {frame(104, 4791, 10, false)},
		"CNP marking unknown":              good[:3],
		"unknown none of the 1 packets go": good[5:],
	} {
		pcap, pcapng := captures(frames...)
		for _, file := range [][]byte{pcap, pcapng} {
			c := testenv.Must(diagnose.ReadCapture(bytes.NewReader(file), readContract("mode: lossless")))
			got := string(c.Verdict) + ":"
			for _, m := range c.Markings {
				got += fmt.Sprint(" ", m.Cells())
			}
			if got += fmt.Sprint(c.Steps); !strings.Contains(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func TestDamagedCaptures(t *testing.T) {
	if _, err := diagnose.ReadCapture(strings.NewReader("12:00:00 IP 192.0.2.1 > 192.0.2.2: UDP"), nil); err == nil || !strings.Contains(err.Error(), "not a pcap") {
		t.Error(err)
	}
	pcap, pcapng := captures(frame(106, 4791, 10, false), frame(106, 4791, 10, false))
	for _, file := range [][]byte{pcap, pcapng} {
		if c := testenv.Must(diagnose.ReadCapture(bytes.NewReader(file[:len(file)-9]), nil)); c.Verdict != diagnose.Unknown || c.Packets != 1 {
			t.Errorf("a cut-off file gives %+v", c)
		}
		for at := 0; at+4 <= len(file); at += 2 {
			for _, value := range []uint32{0, 1, 0x00ff00ff, 0xfffffff0} {
				damaged := slices.Clone(file)
				binary.LittleEndian.PutUint32(damaged[at:], value)
				if c, err := diagnose.ReadCapture(bytes.NewReader(damaged), nil); err == nil && (c.Verdict == "" || len(c.Markings) > 2) {
					t.Errorf("%#x at %d gives %+v", value, at, c)
				}
			}
		}
	}
}
