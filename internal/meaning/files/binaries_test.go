package files

import (
	"bytes"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"

	"github.com/samber/lo"
	"golang.org/x/text/encoding/unicode"

	"humangate/internal/meaning/rule"
	"humangate/internal/meaning/ruletest"
)

const (
	elf     = "\x7fELF\x02\x01\x01\x00\x00\x00"
	pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00ff\nsize 12\n"
)

func inUTF16(order unicode.Endianness, text string) string {
	return lo.Must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text))
}

func TestBinaries(t *testing.T) {
	var s ruletest.Store
	lost := s.Edit("a", "", "lost")
	s.Lose(lost.After)
	wasLink := s.Edit("a", elf, elf)
	wasLink.Before.Mode = "120000"
	checkCases(t, &s, binaries, []guardCase{
		{"added", edits(s.Edit("logo.png", "", elf)), says("logo.png is a new executable (ELF)")},
		{"changed", edits(s.Edit("a", elf, elf+"b")), says("a is a changed executable (ELF)")},
		{"moved and changed", edits(movedTo("b", s.Edit("a", elf, elf+"b"))), says("b is a changed executable (ELF)")},
		{"a symlink becomes a file", edits(wasLink), says("a is a new executable (ELF)")},
		{"unreadable", edits(lost), says("a " + rule.ErrMissing.Error())},
		{"in Git LFS", edits(s.Edit("a.png", "", pointer)), says("a.png is kept in Git LFS, so it can't be checked")},
		{"in Git LFS, with CRLF", edits(s.Edit("a", "", "\r\n"+strings.ReplaceAll(pointer, "\n", "\r\n"))), says("a is kept in Git LFS, so it can't be checked")},

		{"a page about Git LFS", edits(s.Edit("a.md", "", "A pointer:\n"+pointer)), nil},
		{"deleted", edits(s.Edit("a", elf, "")), nil},
		{"turned into text", edits(s.Edit("a", elf, "text")), nil},
		{"moved", edits(movedTo("b", s.Edit("a", elf, elf))), nil},
		{"made executable", edits(withMode("100755", s.Edit("a", elf, elf))), nil},
		{"not counted", edits(uncounted(s.Edit("a", "", elf))), nil},
		{"a symlink", edits(withMode("120000", s.Edit("a", "", "b"))), nil},
		{"a submodule", edits(withMode("160000", lost)), nil},
	})
}

func TestWhatIsBinary(t *testing.T) {
	var pngFile, jpegFile, gifFile bytes.Buffer
	dot := image.NewGray(image.Rect(0, 0, 1, 1))
	lo.Must0(png.Encode(&pngFile, dot))
	lo.Must0(jpeg.Encode(&jpegFile, dot, nil))
	lo.Must0(gif.Encode(&gifFile, dot, nil))
	eot := "\x10\x20\x00\x00\x00\x1f\x00\x00\x01\x00\x02\x00" + strings.Repeat("\x00", 22) + "LP"
	const script, withNUL = "\ntouch was-here; exit\n\x00", "file with a NUL byte, for which git shows no diff"

	for want, blobs := range map[string][]string{
		"": {
			"", "text\n", "caf\xe9\n", "MZ is a word\n", strings.Repeat("a", gitSample) + "\x00",
			inUTF16(unicode.LittleEndian, "Grüße\r\n"), inUTF16(unicode.BigEndian, "上 🙂\n"),
			pngFile.String(), jpegFile.String(), gifFile.String(),
			"RIFF\x1a\x00\x00\x00WEBPVP8L", "BM\x3a\x00\x00\x00\x00\x00\x00\x00\x36\x00\x00\x00\x28\x00\x00\x00",
			"\x00\x00\x01\x00\x01\x00\x10\x10", "\x00\x00\x00\x1cftypavif", "II*\x00\x08\x00",
			"\x00\x01\x00\x00\x00\x0b\x00\x80", "OTTO\x00\x0b\x00\x80", eot,
			"wOFF\x00\x01\x00\x00\x00\x00\x10\x00\x00\x0b\x00\x00", "wOF2OTTO\x00\x00\x10\x00\x00\x0b\x00\x00",
			"%PDF-1.7\n\x00",
			"GIF89a\x01\x00\x01\x00\x80\x00\x31", "RIFF\x00\x00\x00\x01WEBPVP8X", "true\x00\x0b\x00\x80", // square pixels, 16 MiB, Apple's
			"\x89PNG\r\n\x1a\n\x00a", "GIF87a\x00", "wOFF\x00", "wOF2\x00", "%PDF-\x00",
		},
		"executable (ELF)":           {elf, elf + "%PDF-1.7", "\x7fELF"},
		"executable (Windows)":       {"MZ\x90\x00", "MZ" + eot[2:]},
		"executable (Mach-O)":        {"\xcf\xfa\xed\xfe\x00", "\xca\xfe\xba\xbe\x00\x00\x00\x02"},
		"executable (Java class)":    {"\xca\xfe\xba\xbe\x00\x00\x00\x41"},
		"executable (WebAssembly)":   {"\x00asm\x01\x00\x00\x00"},
		"archive (zip)":              {"PK\x03\x04\x14\x00"},
		"script with binary content": {"#!/bin/sh" + script},
		withNUL: {
			"BM" + script, "true" + script, "icns" + script, "OTTO" + script, "# %PDF-1.7" + script,
			strings.Repeat("a", gitSample-1) + "\x00", "n\x00o\x00 \x00B\x00O\x00M\x00",
		},
		"binary file": {"\x80\x00", "\xff\xfe" + elf, "\xff\xfea\x00b", "\xff\xfe\x00\xd8a\x00", "RIFF\x80\x00\x00\x00WAVE"},
	} {
		for _, blob := range blobs {
			if got := describe([]byte(blob)).binary; got != want {
				t.Errorf("%.40q is %q, want %q", blob, got, want)
			}
		}
	}
}
