package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"
)

type file struct {
	name string
	mode fs.FileMode
	data []byte
}

// modificationTime is the time of each file, so that the same sources give the same checksums. A zip file holds no earlier year.
var modificationTime = time.Date(1980, time.January, 2, 0, 0, 0, 0, time.UTC)

// packArchive returns the name and the contents of an archive that unpacks into one directory.
func packArchive(p platform, version string, files []file) (string, []byte, error) {
	directory, suffix, write := fmt.Sprintf("temper_%s_%s_%s", version, p.goos, p.goarch), ".tar.gz", writeTar
	if p.goos == "windows" {
		suffix, write = ".zip", writeZip
	}
	var archive bytes.Buffer
	err := write(&archive, directory, files)
	return directory + suffix, archive.Bytes(), err
}

func writeTar(out io.Writer, directory string, files []file) error {
	compressed := gzip.NewWriter(out)
	archive := tar.NewWriter(compressed)
	for _, f := range files {
		header := &tar.Header{Name: directory + "/" + f.name, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: modificationTime}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func writeZip(out io.Writer, directory string, files []file) error {
	archive := zip.NewWriter(out)
	for _, f := range files {
		header := &zip.FileHeader{Name: directory + "/" + f.name, Method: zip.Deflate, Modified: modificationTime}
		header.SetMode(f.mode)
		w, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := w.Write(f.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
