package urban

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/sluice-engine/sluice/connectors/format"
)

// featureCollection is the format of a GeoJSON file with a region on each line.
type featureCollection struct{}

func (featureCollection) Check() error      { return nil }
func (featureCollection) Extension() string { return ".geojson" }

func (featureCollection) Create(w io.Writer) (format.Writer[region], error) {
	_, err := io.WriteString(w, `{"type":"FeatureCollection","features":[`)
	return &featureWriter{out: w}, err
}

type featureWriter struct {
	out       io.Writer
	separator string
}

func (w *featureWriter) Write(regions []region) error {
	for _, r := range regions {
		properties, err := json.Marshal(r)
		if err != nil {
			return err
		}
		geometry, err := json.Marshal(r.hull.Geometry())
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w.out, "%s\n"+`{"type":"Feature","properties":%s,"geometry":%s}`, w.separator, properties, geometry); err != nil {
			return err
		}
		w.separator = ","
	}
	return nil
}

func (w *featureWriter) Close() error {
	_, err := io.WriteString(w.out, "\n]}\n")
	return err
}
