package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func packed(t *testing.T, goos, wantName string) *bytes.Reader {
	name, archive, err := packArchive(platform{goos, "arm64"}, "v1.2.3", []file{{"temper", 0o755, []byte("program")}})
	if err != nil || name != wantName {
		t.Fatal(name, err)
	}
	return bytes.NewReader(archive)
}

func TestATarballHoldsAnExecutableInOneFolder(t *testing.T) {
	archive := tar.NewReader(must(gzip.NewReader(packed(t, "linux", "temper_v1.2.3_linux_arm64.tar.gz"))))
	header, data := must(archive.Next()), must(io.ReadAll(archive))
	if header.Name != "temper_v1.2.3_linux_arm64/temper" || header.Mode != 0o755 || string(data) != "program" {
		t.Errorf("got %+v holding %q", header, data)
	}
}

func TestWindowsGetsAZipFile(t *testing.T) {
	data := packed(t, "windows", "temper_v1.2.3_windows_arm64.zip")
	if got := must(fs.ReadFile(must(zip.NewReader(data, data.Size())), "temper_v1.2.3_windows_arm64/temper")); string(got) != "program" {
		t.Errorf("got %q", got)
	}
}
