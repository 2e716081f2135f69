package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/temper/temper/internal/tool/lsp/lsptest"
)

func TestLanguageServerOnStdio(t *testing.T) {
	path, err := filepath.Abs("../../examples/dropped-reaction/trip.ioa.toml")
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	server := exec.CommandContext(t.Context(), "temper", "lsp", "--stdio", noZ3) // TestMain puts it on the PATH
	editor := lsptest.Start(t, server)
	editor.Open(path, strings.Replace(string(text), "initial =", "start =", 1))
	if found := editor.Diagnostics(path); len(found) == 0 || found[len(found)-1].Code != "unknown-key" {
		t.Errorf("got %+v", found)
	}
	editor.Change(path, string(text))
	if found := editor.Diagnostics(path); len(found) > 0 {
		t.Errorf("got %+v", found)
	}
	editor.NotifyFile("didSave", path)
	editor.WaitUntil(func(n lsptest.Notification) bool {
		return len(n.Diagnostics) > 0 && n.Diagnostics[0].Code == "dropped-reaction"
	})
	editor.Quit()
	if err := server.Wait(); err != nil {
		t.Error(err)
	}
}
