package importer_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/lossless-fabric/lossless/internal/importer"
)

const (
	deviceSheet = `Hostname,Platform,Role,Mgmt IP,Rack,Password
leaf1,Cisco NX-OS 10.3,Leaf,192.0.2.1/24,r1,hunter2
spine1,cumulus,Spine,2001:db8::1,,hunter2
`
	cableSheet = `A Device,A Port,B Device,B Port,Speed,Length
leaf1,Eth1/1,spine1,swp1,400g,30
spine1,swp1,LEAF1,Ethernet 1/1,400000,
leaf1,e1/2,spine1,swp2,100 Gbps,100ft
`
	sheetOutline = `leaf1 nxos leaf 192.0.2.1 rack=r1
spine1 cumulus spine 2001:db8::1
leaf1:Ethernet1/1 spine1:swp1 400G 30m
leaf1:Ethernet1/2 spine1:swp2 100G 31m`
)

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func utf16(order unicode.Endianness, bom unicode.BOMPolicy) func(string) string {
	return func(text string) string {
		text, _ = unicode.UTF16(order, bom).NewEncoder().String(text)
		return text
	}
}

// textSavings are the ways of saving that suit every text format.
var textSavings = map[string]func(string) string{
	"as it is":        func(s string) string { return s },
	"BOM":             func(s string) string { return "\ufeff" + s },
	"UTF-16":          utf16(unicode.LittleEndian, unicode.UseBOM),
	"UTF-16BE no BOM": utf16(unicode.BigEndian, unicode.IgnoreBOM),
	"CRLF":            replacing("\n", "\r\n"),
	"CR":              replacing("\n", "\r"),
	"blank lines":     replacing("\n", "\n\n"),
	"trailing spaces": replacing("\n", "  \n"),
	"no last newline": strings.TrimSpace,
	"fenced":          func(s string) string { return "```text\n" + s + "```\n" },
}

func TestSheetsAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	onHeader := func(change func(string) string) func(string) string {
		return func(s string) string {
			header, rest, _ := strings.Cut(s, "\n")
			return change(header) + "\n" + rest
		}
	}
	savings := map[string]func(string) string{
		"semicolons":   replacing(",", ";"),
		"tabs":         replacing(",", "\t"),
		"stray spaces": replacing(",", " , "),
		"no-break":     replacing(",", "\u00a0,\u200b"),
		"empty column": replacing("\n", ",\n", ",", ",,"),
		"empty rows":   replacing("\n", "\n,,,,,\n"),
		"placeholders": replacing(",,", ",N/A,", ",\n", ",-\n"),
		"quoted":       func(s string) string { return `"` + strings.TrimSuffix(replacing(",", `", "`, "\n", "\"\n\"")(s), `"`) },
		"markdown": func(s string) string {
			return onHeader(func(h string) string { return h + "\n|---|---|" })("| " + replacing(",", " | ", "\n", " |\n| ")(s))
		},
		"sep line":       func(s string) string { return "sep=;\n" + strings.ReplaceAll(s, ",", ";") },
		"title":          func(s string) string { return "Site: Oslo\nName,Pod 1\n\n" + s },
		"upper case":     onHeader(strings.ToUpper),
		"run together":   onHeader(replacing(" ", "")),
		"snake case":     onHeader(func(h string) string { return strings.ToLower(strings.ReplaceAll(h, " ", "_")) }),
		"header twice":   func(s string) string { return s + s },
		"workbook":       func(s string) string { return workbook(t, func(*excelize.File) {}, s) },
		"exponent":       replacing("400g", "", "400000", "4.00E+05"),
		"qualified name": replacing("Hostname", "Fabric Hostname"),
		"grouped digits": replacing("400000", `"400,000"`, ",30\n", ",\"29,5\"\n"),
	}
	for name, save := range textSavings {
		savings[name] = save
	}
	for name, save := range savings {
		t.Run(name, func(t *testing.T) {
			r := build(t, save(cableSheet), save(deviceSheet))
			expect(t, r, sheetOutline)
			expectNoSecret(t, r)
		})
	}
}

func TestCablingHeaders(t *testing.T) {
	t.Parallel()
	for _, header := range []string{
		"StartDevice,StartPort,EndDevice,EndPort", "STARTDEVICE,STARTPORT,ENDDEVICE,ENDPORT", "A-Node Name,A-Port,Z-Node Name,Z-Port",
		"Node,Node Interface,Peer Node,Peer Interface", "side_a_device,side_a_name,side_b_device,side_b_name",
		"Device A,Termination A,Device B,Termination B", "Side A,Termination A,Side B,Termination B", "A End Device,A End Port,Z End Device,Z End Port",
		"Source,Source Port,Destination,Destination Port", "From,From Port,To,To Port", "local_host,local_intf,remote_host,remote_intf",
		"Device,Port,Device,Port", "Hostname,Interface,Neighbor,Neighbor Interface", "device1,port1,device2,port2", "Device (A),Port (A),Device (B),Port (B)",
		"Source,,Destination,\nDevice,Port,Device,Port", "Start,Start,End,End\nDevice,Port,Device,Port", "Switch,Port,Connected To,Remote Port",
		"Switch,Port,Connected Device,Connected Port", "Local Device,Local Intf,Device ID,Port ID",
	} {
		t.Run(header, func(t *testing.T) {
			expect(t, build(t, header+"\nx,p1,y,p2\n"), "x unmanaged\ny unmanaged\nx:p1 y:p2")
		})
	}
	expect(t, build(t, "Leaf,Leaf Port,Server,NIC,Speed (Gbps),Length ft\nx,p1,y,p2,400,10\n"), "x leaf unmanaged\ny server unmanaged\nx:p1 y:p2 400G 4m")
	expect(t, build(t, "A,B\nx:et-0/0/1:2,y:p2\n"), "x unmanaged\ny unmanaged\nx:et-0/0/1:2 y:p2")
}

func TestEverySkippedRowHasItsReason(t *testing.T) {
	t.Parallel()
	r := build(t, deviceSheet, `A-Node,A-Port,Z-Node,Z-Port,Protocol,Status,Speed
leaf1,Eth1/1,spine1,swp1,ethernet,,400
leaf1,Eth1/1,spine1,swp2
leaf1,Eth1/2,spine1,swp3,IB
leaf1,Eth1/3,spine1,swp4,,Planned
leaf1,1-Jan,spine1,swp5
leaf1,rail5,spine1,swp6
leaf1,Eth1/4,spine1
leaf1,Eth1/5,leaf1,Ethernet1/5
leaf1,Eth1/6,spine1,swp7,,,400G,shifted
leaf1,mgmt0,sw9,ge1
spine1,eth0,sw9,ge2
gpu1,eth0,spine1,swp8
gpu1,iDRAC,sw9,ge3
Total,13
`)
	expect(t, r, `leaf1 nxos leaf 192.0.2.1 rack=r1
spine1 cumulus spine 2001:db8::1
sw9 unmanaged
gpu1 unmanaged
leaf1:Ethernet1/1 spine1:swp1
leaf1:mgmt0 sw9:ge1 management
spine1:eth0 sw9:ge2 management
gpu1:eth0 spine1:swp8
gpu1:iDRAC sw9:ge3 management
skipped f2:4: leaf1:Eth1/2 - spine1:swp3: the link is ib, not Ethernet
skipped f2:5: leaf1:Eth1/3 - spine1:swp4: the cable is planned
skipped f2:6: leaf1:1-Jan - spine1:swp5: a spreadsheet turned the port into a date: format the column as text, and write the full name, such as Ethernet1/1
skipped f2:10: the row has 8 cells and the header 7: quote a value that holds ','
skipped f2:15: the row is a total or a note
skipped f2:8: leaf1:Eth1/4 - spine1:: an end has no port
skipped f2:3: leaf1:Eth1/1 - spine1:swp2: leaf1:Ethernet1/1 is already cabled to spine1:swp1 by f2:2
skipped f2:7: leaf1:rail5 - spine1:swp6: "rail5" is not an NX-OS port: write Ethernet1/1, Ethernet1/1/1 for a breakout, or port-channel1
skipped f2:9: leaf1:Eth1/5 - leaf1:Ethernet1/5: both ends are the same port
partial`)
	expectNote(t, r, `"400" could be Gb/s or Mb/s`)
}

func TestDeviceColumns(t *testing.T) {
	t.Parallel()
	r := build(t, `Name,OS,Type,BMC IP,MAC Address,IP,Management IP,Port,Status,vPC Peer,RoCE Ports,Managed
a,nxos,leaf,192.0.2.9,,198.51.100.1,192.0.2.1,2222,Active,b,Eth1/1-4
b,nxos,leaf,,,,admin:hunter2@192.0.2.2,,Staged
c,sonic,ConsoleServer
d,Nokia SR Linux
e,Windows Server 2022,,,,,,,,,,no
a,nxos,,,,,192.0.2.7
s,sonic,,,,,,2222
t,SONiC 4.4 (Dell)
`)
	expect(t, r, `a nxos leaf 192.0.2.1:2222 pair=b Ethernet1/1-4
b nxos leaf pair=a planned
c sonic consoleserver unmanaged
d nokia sr linux unmanaged
e winof unmanaged
s sonic ssh=s:2222
t dellsonic
skipped f1:7: a: f1:2 lists it with another address
partial`)
	expectNoSecret(t, r)
}

func workbook(t testing.TB, edit func(*excelize.File), sheets ...string) string {
	t.Helper()
	book := excelize.NewFile()
	for i, text := range sheets {
		name := fmt.Sprint("Sheet", i+1)
		if _, err := book.NewSheet(name); err != nil {
			t.Fatal(err)
		}
		for n, line := range strings.Split(text, "\n") {
			if err := book.SetSheetRow(name, fmt.Sprint("B", n+1), new(strings.Split(line, ","))); err != nil {
				t.Fatal(err)
			}
		}
	}
	edit(book)
	data, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func TestWorkbookOfSeveralSheets(t *testing.T) {
	t.Parallel()
	book := workbook(t, func(f *excelize.File) {
		_ = f.MergeCell("Sheet2", "B2", "B3")
		_ = f.SetCellInt("Sheet2", "F2", 400000)
		_ = f.SetSheetVisible("Sheet4", false)
	}, "Legend\nblue is a spare", "A-Node,A-Port,Z-Node,Z-Port,Speed,Length\nleaf1,Eth1/1,spine1,swp1,,30\n,Eth1/2,spine1,swp2,100G,31", deviceSheet, "Name,OS\nold,nxos")
	expect(t, build(t, book), sheetOutline+`
skipped f1[Sheet4]: the sheet is hidden
skipped f1[Sheet1]: the sheet has no header of devices or cables`)
}

func TestWorkbookNumbersWithAThousandsFormat(t *testing.T) {
	t.Parallel()
	book := workbook(t, func(f *excelize.File) {
		style, _ := f.NewStyle(&excelize.Style{NumFmt: 3}) // #,##0
		for sheet, cell := range map[string]string{"Sheet1": "E2", "Sheet2": "F2"} {
			_ = f.SetCellInt(sheet, cell, 2222)
			_ = f.SetCellStyle(sheet, cell, cell, style)
		}
	}, "Name,OS,Address,Port\nleaf1,nxos,192.0.2.1", "A-Node,A-Port,Z-Node,Z-Port,Length (m)\nleaf1,Eth1/1,far,p1")
	expect(t, build(t, book), "leaf1 nxos 192.0.2.1:2222\nfar unmanaged\nleaf1:Ethernet1/1 far:p1 2222m")
}

func archive(t testing.TB, name string, content []byte) string {
	t.Helper()
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	if part, err := w.Create(name); err != nil {
		t.Fatal(err)
	} else if _, err := part.Write(content); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return b.String()
}

// claimingSize makes an archive whose one entry says that it inflates to size.
func claimingSize(t testing.TB, size uint64) string {
	t.Helper()
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	if _, err := w.CreateRaw(&zip.FileHeader{Name: "xl/workbook.xml", Method: zip.Deflate, UncompressedSize64: size}); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	aliases := "a0: &a0 {hosts: {x: }}\n"
	for i := 1; i < 40; i++ {
		aliases += fmt.Sprintf("a%d: &a%d {children: {l: *a%d, r: *a%d}}\n", i, i, i-1, i-1)
	}
	for want, text := range map[string]string{
		"the file is empty":                              " \n",
		"not a text file":                                "\x7fELF\x02\x01\x01\x00\x00\x00\x00\x01",
		"no known format":                                "Dear team,\nthe cabling is attached.\n",
		"larger than 64 MiB":                             string(make([]byte, importer.MaxFileSize+1)),
		"old or password-protected":                      "\xd0\xcf\x11\xe0rest",
		"encrypted by Ansible Vault":                     "$ANSIBLE_VAULT;1.1;AES256\n3132",
		"cut short or damaged":                           "PK\x03\x04abc",
		"not an .xlsx file":                              archive(t, "content.xml", nil),
		"inflates to more than 64 MiB":                   claimingSize(t, 1<<30),
		"spans more than":                                archive(t, "xl/workbook.xml", bytes.Repeat([]byte(`<row><c r="XFD1"/></row>`), 300)),
		"f1:1: the header has no column for the second":  "Node,Node Interface,Peer Node\na,p1,b\n",
		"the header has no column for the device's name": "Platform,Address\nnxos,192.0.2.1\n",
		`f1:2: the sheet lists ports such as "swp1"`:     "Switch,Port,Gegenstelle\na,swp1,b\n",
		"f1:1: not valid JSON":                           "// saved by hand\n{\"results\": [],\n\"name\": \"a, device\"}",
		"f1:2: a quote is not closed":                    "Name,OS,Remark\na,nxos,\"19 inch\nb,nxos,\n",
		"expands to more than 100000 hosts":              "[g]\nh[1:999]-[1:999]\n",
		"[0:99999999999999999999] expands":               "[g]\nh[0:99999999999999999999]\n",
		"f1:2: h[9:1] runs backwards":                    "[g]\nh[9:1]\n",
		"group a contains itself":                        "[a:children]\nb\n[b:children]\na\n",
		"f1:2: a line under [a:vars]":                    "[a:vars]\nansible_password hunter2\n",
		"aliases expand to more than":                    aliases,
		"aliases expand to more than 1000000":            "a: &a {children: {b: *a}}\n",
		"f1:3: not valid YAML":                           "all:\n  hosts:\n\tx: {ansible_password: hunter2}\n",
		"an alias has no anchor":                         "all:\n  vars: {ansible_password: *hunter2}\n",
		"inventory plugin":                               "plugin: netbox.netbox.nb_inventory\ntoken: hunter2\n",
		"f1:2: not valid JSON":                           "{\"results\": [\n}",
		"an API's error message":                         `{"detail": "Invalid token"}`,
		"f1:3: not valid DOT":                            "graph G {\n a:p -- b:p\n a:q -- ]\n}",
		"the topology has no nodes":                      "name: x\ntopology:\n  links: []\n",
		importer.ErrDocument.Error():                     "# ours\nkind: fabric\nname: pod1\n",
	} {
		if _, err := try(importer.Options{}, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
