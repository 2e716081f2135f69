package project

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/dustin/go-humanize"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/tomltree"
)

// ConfigName is the name of the settings file.
const ConfigName = "temper.toml"

const maxConfigBytes = 8 << 10

// off is the severity of a rule whose findings are left out.
const off finding.Severity = "off"

// Config is the settings of a repository. Its paths are absolute or start from the working directory.
// It names no program to run, since it may come from a pull request.
type Config struct {
	SpecsDirs []string                    `toml:"specs_dirs"`
	FailOn    finding.Severity            `toml:"fail_on"`
	Baseline  string                      `toml:"baseline"` // empty: none
	Delivery  Delivery                    `toml:"delivery"`
	Budgets   Budgets                     `toml:"budgets"`
	Rules     map[string]finding.Severity `toml:"rules"` // of warnings: off, warning or error
	// UpdateBaseline has a check write its findings to Baseline before it accepts them.
	UpdateBaseline bool `toml:"-"`
	// Warnings holds the findings about the file itself, which each check reports.
	Warnings []finding.Finding `toml:"-"`
}

// Delivery is the value of the key delivery and of the flag --delivery.
type Delivery string

// The delivery settings.
const (
	Declared Delivery = "declared"
	Async    Delivery = "async"
)

// Mode returns the delivery mode that the setting selects.
func (d Delivery) Mode() finding.Delivery {
	if d == Async {
		return finding.AsyncDelivery
	}
	return finding.DeclaredDelivery
}

// Budgets limits a run. Zero stands for the default.
type Budgets struct {
	Threads   int           `toml:"threads"`
	Timeout   time.Duration `toml:"timeout"`
	MaxStates int64         `toml:"max_states"`
	MaxMemory Size          `toml:"max_memory"`
}

// Size is a number of bytes, written as in "512MiB" or "2 GB". It is also a command-line flag's value.
type Size int64

// UnmarshalText reads a size.
func (s *Size) UnmarshalText(text []byte) error { return s.Set(string(text)) }

// Set reads a size.
func (s *Size) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes > math.MaxInt64 {
		return fmt.Errorf("%q is not a size such as 512MiB or 2GB", text)
	}
	*s = Size(bytes)
	return nil
}

// Type names the value in a flag's help.
func (*Size) Type() string { return "size" }

func (s *Size) String() string { return fmt.Sprint(int64(*s)) }

func defaultConfig() *Config {
	return &Config{SpecsDirs: []string{"specs"}, FailOn: finding.Undecided, Delivery: Declared}
}

// FindConfig reads the temper.toml of dir or of its nearest ancestor, up to the root of the Git repository.
// Where there is none, it returns the defaults.
func FindConfig(dir string) (*Config, error) {
	if configDir, ok := findAncestor(dir, ConfigName, ".git"); ok {
		if config, err := ReadConfig(filepath.Join(configDir, ConfigName)); !errors.Is(err, fs.ErrNotExist) {
			return config, err
		}
	}
	return defaultConfig(), nil
}

// Root returns the root of the Git repository around the working directory or, outside one, that directory.
func Root() string {
	root, _ := findAncestor(".", ".git")
	return root
}

// findAncestor returns start or its nearest ancestor that holds one of names. If none does, it returns start and false.
func findAncestor(start string, names ...string) (string, bool) {
	absolute, err := filepath.Abs(start)
	for dir := start; err == nil; dir, absolute = filepath.Join(dir, ".."), filepath.Dir(absolute) {
		for _, name := range names {
			if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
				return dir, true
			}
		}
		if absolute == filepath.Dir(absolute) {
			break
		}
	}
	return start, false
}

// ReadConfig reads a settings file.
func ReadConfig(path string) (*Config, error) {
	text, err := readText(path, maxConfigBytes)
	if err != nil {
		return nil, err
	}
	return parseConfig(path, text)
}

func parseConfig(path, text string) (*Config, error) {
	// The decoder takes seconds and gigabytes on deep nesting, so it gets only what the parser of specs accepts.
	source := tomltree.NewSource(path, []byte(text))
	tree, syntaxErr := tomltree.Parse(source.Text)
	if syntaxErr != nil && syntaxErr.TooLarge {
		return nil, fmt.Errorf("%s: too-large: %s", path, syntaxErr.Message)
	} else if syntaxErr != nil {
		return nil, fmt.Errorf("%s: line %d: invalid TOML: %s", path, source.Position(syntaxErr.At).Line, syntaxErr.Message)
	}
	config := defaultConfig()
	meta, err := toml.Decode(text, config)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", path, strings.TrimPrefix(err.Error(), "toml: "))
	}
	for _, entry := range tree.List("rules") {
		if isRetired(entry.Key) {
			config.Warnings = append(config.Warnings, newRetiredWarning(entry.Key, source.Position(entry.KeyAt), "remove the key"))
			delete(config.Rules, entry.Key)
		}
	}
	if err := config.validate(&meta); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i, dir := range config.SpecsDirs {
		config.SpecsDirs[i] = resolvePath(path, dir)
	}
	if config.Baseline != "" {
		config.Baseline = resolvePath(path, config.Baseline)
	}
	return config, nil
}

// resolvePath resolves path against the directory of the file config.
func resolvePath(config, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(config), path)
}

func (c *Config) validate(meta *toml.MetaData) error {
	switch unknown := meta.Undecoded(); {
	case len(unknown) > 0:
		return fmt.Errorf("unknown key %s; the keys are specs_dirs, fail_on, baseline, delivery, [rules], "+
			"and under [budgets] threads, timeout, max_states and max_memory", unknown[0])
	case len(c.SpecsDirs) == 0:
		return errors.New("specs_dirs is empty")
	case !slices.Contains([]finding.Severity{finding.Error, finding.Undecided, finding.Warning}, c.FailOn):
		return fmt.Errorf("fail_on is %q; expected error, undecided or warning", c.FailOn)
	case c.Delivery != Declared && c.Delivery != Async:
		return fmt.Errorf("delivery is %q; expected declared or async", c.Delivery)
	case meta.Type("budgets", "timeout") == "Integer":
		return errors.New(`budgets.timeout needs a unit, as in "90s"`)
	case c.Budgets.Threads < 0 || c.Budgets.Timeout < 0 || c.Budgets.MaxStates < 0:
		return errors.New("a budget cannot be negative")
	case meta.IsDefined("rules") && c.Rules == nil:
		return errors.New(`rules must be a table, as in [rules] stuck-state = "error"`)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Rules)) {
		rule, err := FindRule(name)
		switch {
		case err != nil:
			return err
		case rule.Severity != finding.Warning:
			return fmt.Errorf("%s is not a warning, so its severity is fixed; a baseline can accept its findings", name)
		case !slices.Contains([]finding.Severity{off, finding.Warning, finding.Error}, c.Rules[name]):
			return fmt.Errorf("rules.%s is %q; expected off, warning or error", name, c.Rules[name])
		}
	}
	return nil
}

// readText reads a UTF-8 file of at most limit bytes, without its byte order mark.
func readText(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	switch text := string(data); {
	case err != nil:
		return "", err
	case int64(len(text)) > limit:
		return "", fmt.Errorf("%s: too-large: the limit is %s", path, humanize.IBytes(uint64(limit)))
	case strings.ContainsRune(text, 0):
		return "", fmt.Errorf("%s: the file looks like UTF-16; save it as UTF-8", path)
	default:
		return strings.TrimPrefix(text, "\ufeff"), nil
	}
}
