package web_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/xuri/excelize/v2"

	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/server"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestUploadingAWorkbook(t *testing.T) {
	t.Parallel()
	browser(t)
	h := harness.Serve(t, server.Config{})
	book := excelize.NewFile()
	defer book.Close()
	for sheet, rows := range map[string][][]string{
		"Devices": {{"Name", "Role", "Status"}, {"leaf1", "leaf", "planned"}, {"spine1", "spine", "planned"}},
		"Cables":  {{"Leaf", "Leaf Port", "Spine", "Spine Port"}, {"leaf1", "Eth1/49", "spine1", "swp1"}},
	} {
		testenv.Must(book.NewSheet(sheet))
		for i, row := range rows {
			testenv.OK(t, book.SetSheetRow(sheet, testenv.Must(excelize.CoordinatesToCellName(1, i+1)), &row))
		}
	}
	testenv.OK(t, book.SaveAs(h.Path("pod.xlsx")))

	b := newTab(t, h.URL)
	b.open("/")
	b.signIn(h.Token)
	b.see("h1", "Welcome")
	b.follow("Import")
	b.see("h1", "Import")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{h.Path("pod.xlsx")}))
	b.fill("Platforms", "leaf=nxos, spien=cumulus")
	b.press("Preview")
	b.see("#result", `"spien" matches no platform or role`)
	b.fill("Platforms", "leaf=nxos, spine=cumulus")
	b.press("Import")
	b.see(".notice", "that the inventory goes into")
	b.fill("Fabric", "pod1")
	b.press("Import")
	b.see("#result", "Go on to pod1")
	testenv.Contains(t, h.Must(0, "export", "pod1"), "nxos", "cumulus", "leaf1:Ethernet1/49", "spine1:swp1")
}
