package settings

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rddsql/rddsql/internal/expr/textform"
	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/sql"
)

// Definition describes a setting.
type Definition struct {
	Name, Initial, Description string

	// reported settings are those that ParameterStatus carries.
	reported bool
	// set is nil for a setting that cannot be changed.
	set setter
}

// setter checks a text, stores what it means, and returns it as SHOW shows it.
type setter func(s *Settings, text string) (string, error)

var messageLevels = []string{"debug5", "debug4", "debug3", "debug2", "debug1", "debug", "log", "info", "notice", "warning", "error"}

var definitions = []Definition{
	{"application_name", "", "The name shown in pg_stat_activity.", true, anyText},
	{"bytea_output", "hex", "How bytea is shown.", false, only("hex")},
	{"check_function_bodies", "off", "There are no function bodies to check.", false, only("off", "false", "0")},
	{"client_encoding", "UTF8", "The client's encoding.", true, only("UTF8", "utf-8", "'utf-8'", "unicode", "sql_ascii")},
	{"client_min_messages", "notice", "The least severe message that is sent.", false, oneOf(messageLevels)},
	{"DateStyle", "ISO, MDY", "How dates are shown and read.", true, setDateStyle},
	{"default_table_access_method", "heap", "The one access method that tables report.", false, only("heap")},
	{"default_tablespace", "", "There are no tablespaces to choose.", false, only("")},
	{"default_transaction_isolation", "read committed", "The isolation level of new transactions.", false, isolation(func(s *Settings) *Modes { return &s.Default })},
	{"default_transaction_read_only", "off", "Whether new transactions are read-only.", true, boolean(func(s *Settings, on bool) { s.Default.ReadOnly = on })},
	{"extra_float_digits", "1", "Floats are always shown exactly, as for any positive value.", false, only("1", "2", "3")},
	{"idle_in_transaction_session_timeout", "0", "There is no such limit.", false, only("0")},
	{"in_hot_standby", "off", "Whether this is a standby.", true, nil},
	{"integer_datetimes", "on", "Whether times are integers.", true, nil},
	{"IntervalStyle", "postgres", "How intervals are shown.", true, setIntervalStyle},
	{"is_superuser", "on", "There are no roles, so every user may do everything.", true, nil},
	{"jit", "off", "Queries are not compiled.", false, only("off", "false", "0")},
	{"lc_collate", "C", "Text sorts by bytes.", false, nil},
	{"lc_ctype", "C", "The locale of character classes.", false, nil},
	{"lock_timeout", "0", "Only statement_timeout ends a wait for another transaction.", false, only("0")},
	{"max_identifier_length", "63", "The longest identifier that clients should make.", false, nil},
	{"max_index_keys", "32", "The most columns of an index that clients should expect.", false, nil},
	{"rddsql.batch_rows", "0", "For tests: the most rows in a batch, or 0 for the usual.", false, count(func(s *Settings, n int) { s.Planner.BatchRows = n })},
	{"rddsql.partition_rows", "0", "For tests: the rows in each partition of a small managed table, or 0 for all.", false, count(func(s *Settings, n int) { s.PartitionRows = n })},
	{"rddsql.rules", "on", "For tests: whether optional rewrite rules and fast paths are used.", false, boolean(func(s *Settings, on bool) { s.Planner.Plain = !on })},
	{"rddsql.shuffle_partitions", "0", "For tests: the partitions after a shuffle, or 0 for the planner's choice.", false, count(func(s *Settings, n int) { s.Planner.Partitions = n })},
	{"role", "none", "There are no roles to take on.", false, only("none")},
	{"row_security", "off", "There are no policies on rows.", false, only("off", "false", "0")},
	{"search_path", `"$user", public`, "The schemas in which names are looked up.", false, setSearchPath},
	{"server_encoding", "UTF8", "The encoding of all text.", true, nil},
	{"server_version", "15.0", "The version of PostgreSQL whose behaviour is followed.", true, nil},
	{"server_version_num", "150000", "server_version as a number.", false, nil},
	{"session_authorization", "", "The session's user.", true, nil},
	{"standard_conforming_strings", "on", "A backslash in a plain string is a backslash.", true, only("on", "true", "1")},
	{"statement_timeout", "0", "The longest that a statement may run, or 0 for no limit.", false, setStatementTimeout},
	{"synchronous_commit", "on", "A commit is durable before it is acknowledged.", false, only("on", "true", "1")},
	{"TimeZone", "UTC", "The time zone in which instants are shown and read.", true, setZone},
	{Isolation, "read committed", "The isolation level of this transaction.", false, isolation(func(s *Settings) *Modes { return &s.Transaction })},
	{ReadOnly, "off", "Whether this transaction is read-only.", false, boolean(func(s *Settings, on bool) { s.Transaction.ReadOnly = on })},
	{"transaction_timeout", "0", "There is no such limit.", false, only("0")},
	{"xmloption", "content", "There is no XML to parse.", false, only("content")},
}

// Definitions returns every setting, by name. The caller must not change the slice.
func Definitions() []Definition { return definitions }

// Lookup returns the setting of a name in any letter case, or nil.
func Lookup(name string) *Definition {
	if i := slices.IndexFunc(definitions, func(d Definition) bool { return strings.EqualFold(d.Name, name) }); i >= 0 {
		return &definitions[i]
	}
	return nil
}

// Fixed reports whether the setting cannot be changed.
func (d *Definition) Fixed() bool { return d.set == nil }

var errInvalid = errors.New("invalid value")

func (d *Definition) explain(text string, err error) error {
	if known, ok := errors.AsType[*sqlerr.Error](err); ok && known.Code == sqlerr.FeatureNotSupported {
		return sqlerr.Unsupported("%s cannot be %q: %w", d.Name, text, err)
	}
	return sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for parameter %q: %q", d.Name, text)
}

func anyText(_ *Settings, text string) (string, error) { return text, nil }

// only is for a setting of which one behaviour is supported, under any of these texts.
func only(value string, synonyms ...string) setter {
	return func(_ *Settings, text string) (string, error) {
		if strings.EqualFold(text, value) || slices.Contains(synonyms, strings.ToLower(text)) {
			return value, nil
		}
		return "", sqlerr.Unsupported("only %q is supported", value)
	}
}

func oneOf(values []string) setter {
	return func(_ *Settings, text string) (string, error) {
		if text = strings.ToLower(text); slices.Contains(values, text) {
			return text, nil
		}
		return "", errInvalid
	}
}

func boolean(store func(*Settings, bool)) setter {
	return func(s *Settings, text string) (string, error) {
		on, err := textform.ParseBool([]byte(text))
		if store(s, on); on {
			return "on", err
		}
		return "off", err
	}
}

func count(store func(*Settings, int)) setter {
	return func(s *Settings, text string) (string, error) {
		n, err := strconv.ParseUint(text, 10, 12)
		store(s, int(n))
		return text, err
	}
}

func isolation(modes func(*Settings) *Modes) setter {
	return func(s *Settings, text string) (string, error) {
		if strings.EqualFold(text, "serializable") {
			return "", sqlerr.Unsupported("SERIALIZABLE is not supported; the strictest level is REPEATABLE READ")
		}
		modes(s).RepeatableRead = strings.EqualFold(text, "repeatable read")
		return oneOf([]string{"read uncommitted", "read committed", "repeatable read"})(s, text)
	}
}

func setZone(s *Settings, text string) (_ string, err error) {
	if s.Zone, err = textform.ParseZone(text); err != nil {
		return "", err
	}
	return s.Zone.String(), nil
}

// The names of the styles, in the order of textform's constants.
var (
	dateForms     = []string{"ISO", "SQL", "Postgres", "German"}
	dateOrders    = []string{"MDY", "DMY", "YMD"}
	intervalForms = []string{"postgres", "postgres_verbose", "iso_8601"}
)

var orderSynonyms = map[string]string{"us": "mdy", "noneuro": "mdy", "noneuropean": "mdy", "euro": "dmy", "european": "dmy"}

// setDateStyle keeps the form or the order if only the other is given, except that German implies DMY.
func setDateStyle(s *Settings, text string) (string, error) {
	form, order := -1, -1
	for word := range strings.SplitSeq(strings.ToLower(text), ",") {
		word = strings.TrimSpace(word)
		named := func(name string) bool { return strings.EqualFold(name, cmp.Or(orderSynonyms[word], word)) }
		given, i := &form, slices.IndexFunc(dateForms, named)
		if i < 0 {
			given, i = &order, slices.IndexFunc(dateOrders, named)
		}
		if i < 0 || *given >= 0 && *given != i {
			return "", errInvalid
		}
		*given = i
	}
	if form >= 0 {
		s.Style.Dates = textform.DateForm(form)
	}
	if order >= 0 {
		s.Style.Order = textform.DateOrder(order)
	} else if s.Style.Dates == textform.GermanDates {
		s.Style.Order = textform.DayFirst
	}
	return dateForms[s.Style.Dates] + ", " + dateOrders[s.Style.Order], nil
}

func setIntervalStyle(s *Settings, text string) (string, error) {
	if strings.EqualFold(text, "sql_standard") {
		return "", sqlerr.Unsupported("only %s are supported", strings.Join(intervalForms, ", "))
	}
	text, err := oneOf(intervalForms)(s, text)
	s.Style.Intervals = textform.IntervalForm(max(slices.Index(intervalForms, text), 0))
	return text, err
}

func setSearchPath(s *Settings, text string) (string, error) {
	s.SearchPath = nil
	quoted := false
	for _, item := range strings.FieldsFunc(text, func(r rune) bool { quoted = quoted != (r == '"'); return r == ',' && !quoted }) {
		if item = strings.TrimSpace(item); len(item) > 1 && item[0] == '"' && item[len(item)-1] == '"' {
			s.SearchPath = append(s.SearchPath, strings.ReplaceAll(item[1:len(item)-1], `""`, `"`))
		} else {
			s.SearchPath = append(s.SearchPath, strings.ToLower(item))
		}
	}
	return text, nil
}

// Join returns the text of a setting that SET gave as a list.
func Join(name string, values []string) string {
	if name == "search_path" {
		values = slices.Clone(values)
		for i, value := range values {
			values[i] = sql.QuoteIdent(value)
		}
	}
	return strings.Join(values, ", ")
}

type timeUnit struct {
	name string
	size time.Duration
}

var timeUnits = []timeUnit{{"d", 24 * time.Hour}, {"h", time.Hour}, {"min", time.Minute}, {"s", time.Second}, {"ms", time.Millisecond}, {"us", time.Microsecond}, {"", time.Millisecond}}

func setStatementTimeout(s *Settings, text string) (string, error) {
	number := strings.TrimRight(text, "dhimnsu")
	unit := slices.IndexFunc(timeUnits, func(u timeUnit) bool { return u.name == text[len(number):] })
	amount, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || unit < 0 {
		return "", errInvalid
	}
	millis := math.Round(amount * float64(timeUnits[unit].size) / float64(time.Millisecond))
	if !(millis >= 0 && millis <= math.MaxInt32) {
		return "", errInvalid
	}
	if s.StatementTimeout = time.Duration(millis) * time.Millisecond; millis == 0 {
		return "0", nil
	}
	shown := timeUnits[slices.IndexFunc(timeUnits, func(u timeUnit) bool { return s.StatementTimeout%u.size == 0 })]
	return strconv.FormatInt(int64(s.StatementTimeout/shown.size), 10) + shown.name, nil
}
