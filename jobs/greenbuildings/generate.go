package greenbuildings

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
)

const (
	simulatedSchools = 100
	roomsPerSchool   = 5

	firstReportMillis  = 1_704_067_200_000 // 2024-01-01T00:00:00Z
	reportPeriodMillis = 10_000
	maxJitterMillis    = 4_000
)

// Generate writes a header and rows readings of 2,000 sensors, each of which
// reports about every 10 seconds. No row is as much as 4 seconds older than a
// row before it. It uses integer arithmetic alone, so a seed gives the same
// bytes on every architecture.
func Generate(w io.Writer, rows int64, seed uint64) error {
	if rows < 0 {
		return fmt.Errorf("cannot generate %d rows", rows)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	sensors := simulateSensors(random)
	count := int64(len(sensors))
	out := bufio.NewWriterSize(w, 1<<16)
	if _, err := out.WriteString("sensor,timestamp,value\n"); err != nil {
		return err
	}
	var line []byte
	for row := range rows {
		sensor := &sensors[row%count]
		millis := firstReportMillis + row*reportPeriodMillis/count + random.Int64N(maxJitterMillis)
		value := sensor.measure(random)
		line = append(append(line[:0], sensor.name...), ',')
		line = append(strconv.AppendInt(line, millis, 10), ',')
		line = strconv.AppendInt(line, value/100, 10)
		line = append(line, '.', byte('0'+value/10%10), byte('0'+value%10), '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}

// A simulatedSensor wanders about its usual level. Levels are in hundredths.
type simulatedSensor struct {
	name         string
	usual, level int64
}

// simulateSensors returns the sensors in the order in which they report.
func simulateSensors(random *rand.Rand) []simulatedSensor {
	quantities := []struct {
		name   string
		lowest int64
	}{{"temp", 17_00}, {"humidity", 35_00}, {"co2", 450_00}, {"power", 750_00}}

	var sensors []simulatedSensor
	for school := range simulatedSchools {
		for room := range roomsPerSchool {
			for _, quantity := range quantities {
				name := fmt.Sprintf("school-%03d/room-%d/%s", school+1, room+1, quantity.name)
				usual := quantity.lowest + random.Int64N(quantity.lowest/2)
				sensors = append(sensors, simulatedSensor{name, usual, usual})
			}
		}
	}
	random.Shuffle(len(sensors), func(i, j int) { sensors[i], sensors[j] = sensors[j], sensors[i] })
	return sensors
}

// measure returns the next reading, which is always positive. One in a thousand
// is a spike, so that there are outliers to find.
func (s *simulatedSensor) measure(random *rand.Rand) int64 {
	step := s.usual / 200
	s.level += random.Int64N(2*step+1) - step + (s.usual-s.level)/64
	if random.IntN(1000) == 0 {
		return s.level + s.usual/2
	}
	return s.level
}
