package urban

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sluice-engine/sluice/connectors/row"
	"github.com/sluice-engine/sluice/jobs/urban/internal/geo"
)

// A record is a line of the input.
type record struct {
	User, Text string
	Tags       []string
	At         moment
	// Position is zero if there is none, which is also how many services write that.
	Position geo.Point
}

// UnmarshalJSON makes every check, since only while reading is a fault's line known.
func (r *record) UnmarshalJSON(line []byte) error {
	object, err := row.ParseJSON(string(line))
	if err != nil {
		return err
	} else if object.Kind() != row.KindNested {
		return errors.New("expected an object on each line: jq -c '.[]' makes that of an array")
	}
	var hasLongitude, hasLatitude bool
	var longitude, latitude float64
	names := object.Nested().Columns()
	for i, value := range object.Nested().Values() {
		if value.Kind() == row.KindNull || value.Kind() == row.KindText && value.Text() == "" {
			continue
		}
		switch strings.ToLower(names.Name(i)) {
		case "user", "user_id":
			r.User, err = textOf(value)
		case "time", "timestamp":
			err = r.At.parse(value.String())
		case "longitude", "lon", "lng":
			longitude, err = degreesOf(value, 180)
			hasLongitude = true
		case "latitude", "lat":
			latitude, err = degreesOf(value, 90)
			hasLatitude = true
		case "text":
			r.Text, err = textOf(value)
		case "tags":
			r.Tags, err = tagsOf(value)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", names.Name(i), err)
		}
	}
	switch {
	case r.User == "":
		return errors.New("user is missing")
	case !r.At.given():
		return errors.New("time is missing")
	case hasLatitude && !hasLongitude:
		return errors.New("longitude is missing, though there is a latitude")
	case hasLongitude && !hasLatitude:
		return errors.New("latitude is missing, though there is a longitude")
	}
	r.Position = geo.At(longitude, latitude)
	return nil
}

func textOf(value row.Value) (string, error) {
	switch value.Kind() {
	case row.KindText, row.KindInt, row.KindFloat, row.KindDecimal:
		return strings.TrimSpace(value.String()), nil
	}
	return "", fmt.Errorf("expected a string or a number, not %.48s", value)
}

func degreesOf(value row.Value, limit float64) (degrees float64, err error) {
	if value.Kind() == row.KindFloat {
		degrees = value.Float()
	} else {
		degrees, err = strconv.ParseFloat(strings.TrimSpace(value.String()), 64)
	}
	if err != nil || !(math.Abs(degrees) <= limit) {
		return 0, fmt.Errorf("expected a number from %v to %v, not %.48q", -limit, limit, value)
	}
	return degrees, nil
}

func tagsOf(value row.Value) (tags []string, err error) {
	if value.Kind() != row.KindList {
		all, err := textOf(value)
		if strings.Contains(all, ",") {
			return strings.Split(all, ","), err
		}
		return strings.Fields(all), err
	}
	tags = make([]string, len(value.List()))
	for i, item := range value.List() {
		if tags[i], err = textOf(item); err != nil {
			return nil, err
		}
	}
	return tags, nil
}
