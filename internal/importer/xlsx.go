package importer

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// maxCells bounds a workbook's grids, counting the empty cells before each used one.
const maxCells = 4_000_000

func (s *Source) readWorkbook(data []byte) error {
	s.format = Workbook
	tables, err := s.workbookTables(data)
	if err != nil {
		return s.at(0).errorf("cannot read the workbook: %v", err)
	}
	var refusal error
	usable := 0
	for _, t := range tables {
		if t.findHeader(); t.header.score() == 0 || len(tables) > 1 && t.header.score() < 4 {
			s.leaveOut(place{file: t.file}, "", "the sheet has no header of devices or cables")
		} else if lack := t.header.missing(); lack != "" {
			refusal = cmp.Or(refusal, s.readTable(t))
			s.lose(place{t.file, t.rows[t.headerRow].line}, "", "the header has no column for %s", lack)
		} else if err := s.readTable(t); err != nil {
			return err
		} else {
			usable++
		}
	}
	if usable == 0 {
		return cmp.Or(refusal, s.at(0).errorf("no sheet has %s", usualHeaders))
	}
	return nil
}

func (s *Source) workbookTables(data []byte) (tables []*table, err error) {
	if err := checkInflation(data); err != nil {
		return nil, err
	}
	// The library indexes by what the file says, and a damaged file can make it panic.
	defer func() {
		if recover() != nil {
			err = errors.New("it is damaged")
		}
	}()
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: MaxFileSize, UnzipXMLSizeLimit: MaxFileSize})
	if err != nil {
		return nil, err
	}
	defer book.Close()
	for _, name := range book.GetSheetList() {
		t := &table{file: s.file + "[" + name + "]"}
		if visible, _ := book.GetSheetVisible(name); !visible {
			s.leaveOut(place{file: t.file}, "", "the sheet is hidden")
			continue
		}
		grid, err := book.GetRows(name)
		if err != nil {
			return nil, fmt.Errorf("sheet %s: %w", name, err)
		}
		if len(grid) == 0 {
			continue
		}
		if err := ungroup(book, name, grid); err != nil {
			return nil, fmt.Errorf("sheet %s: %w", name, err)
		}
		merged, err := book.GetMergeCells(name, true)
		if err != nil {
			return nil, fmt.Errorf("sheet %s: %w", name, err)
		}
		spread(grid, merged)
		for i, cells := range grid {
			t.add(i+1, cells[:min(len(cells), maxColumns)])
		}
		tables = append(tables, t)
	}
	return tables, nil
}

var thousands = regexp.MustCompile(`^\d{1,3}(,\d{3})+(\.\d+)?$`)

// ungroup puts back the numbers that a cell's format shows as 1,200. Text that was typed so stays, as it may mean 1.2.
func ungroup(book *excelize.File, sheet string, grid [][]string) error {
	if !slices.ContainsFunc(grid, func(row []string) bool { return slices.ContainsFunc(row, thousands.MatchString) }) {
		return nil
	}
	raw, err := book.GetRows(sheet, excelize.Options{RawCellValue: true})
	for r := range min(len(grid), len(raw)) {
		for c := range min(len(grid[r]), len(raw[r])) {
			if thousands.MatchString(grid[r][c]) {
				grid[r][c] = raw[r][c]
			}
		}
	}
	return err
}

// spread repeats a value down the rows that its cell is merged over, as with one switch and its many ports.
func spread(grid [][]string, merged []excelize.MergeCell) {
	for _, m := range merged {
		col, top, errTop := excelize.CellNameToCoordinates(m.GetStartAxis())
		_, bottom, errBottom := excelize.CellNameToCoordinates(m.GetEndAxis())
		if errTop != nil || errBottom != nil || top > len(grid) || col > min(len(grid[top-1]), maxColumns) {
			continue
		}
		for r := top; r < min(bottom, len(grid)); r++ {
			if len(grid[r]) > 0 {
				grid[r] = append(grid[r], make([]string, max(0, col-len(grid[r])))...)
				grid[r][col-1] = grid[top-1][col-1]
			}
		}
	}
}

// checkInflation refuses a small file that would fill memory. Package zip holds each entry to its stated size.
func checkInflation(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return errors.New("it is cut short or damaged")
	}
	if !slices.ContainsFunc(archive.File, func(f *zip.File) bool { return strings.HasSuffix(f.Name, "workbook.xml") }) {
		return errors.New("the archive is not an .xlsx file: save it as one, or as CSV")
	}
	var size uint64
	for _, f := range archive.File {
		if size += min(f.UncompressedSize64, MaxFileSize+1); size > MaxFileSize {
			return fmt.Errorf("it inflates to more than %d MiB: save the sheets that matter as CSV", MaxFileSize>>20)
		}
	}
	cells := 0
	for _, f := range archive.File {
		r, err := f.Open()
		if err != nil {
			return errors.New("it is cut short or damaged")
		}
		cells += gridSize(r)
		if _ = r.Close(); cells > maxCells {
			return fmt.Errorf("it spans more than %d cells: save the sheets that matter as CSV", maxCells)
		}
	}
	return nil
}

// gridSize counts the cells that a part of the archive stands for. What is not XML has none.
func gridSize(part io.Reader) (cells int) {
	width := 0
	for decoder := xml.NewDecoder(part); cells <= maxCells; {
		token, err := decoder.RawToken()
		if err != nil {
			break
		}
		element, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		ref := ""
		for _, a := range element.Attr {
			if a.Name.Local == "r" || a.Name.Local == "ref" {
				ref = a.Value
			}
		}
		switch element.Name.Local {
		case "row":
			width = 0
		case "c":
			col, _, _ := excelize.CellNameToCoordinates(ref)
			col = max(col, width+1)
			cells, width = cells+col-width, col
		case "mergeCell":
			first, last, _ := strings.Cut(ref, ":")
			left, top, _ := excelize.CellNameToCoordinates(first)
			right, bottom, _ := excelize.CellNameToCoordinates(last)
			cells += (max(right-left, left-right) + 1) * (max(bottom-top, top-bottom) + 1)
			if max(left, right)*max(top, bottom) > maxCells {
				return maxCells + 1
			}
		}
	}
	return cells
}
