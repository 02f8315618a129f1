package timefmt

import "time"

// instant turns what was read into a time, with d for what was not.
func (r *reading) instant(d Defaults) (time.Time, error) {
	if r.has(epochSeconds) {
		return time.Unix(r.epoch, int64(r.nanos)).UTC(), nil
	}
	clock := r.clock()
	days, err := r.date(d, clock)
	if err != nil {
		return time.Time{}, err
	}
	wall, zone, east := days*secondsPerDay+clock, d.zone(), r.offset
	switch {
	case r.has(offset):
	case r.named != "":
		if east, err = namedOffset(r.named, wall, zone); err != nil {
			return time.Time{}, err
		}
	default:
		east = localOffset(wall, zone)
	}
	return time.Unix(wall-int64(east), int64(r.nanos)).UTC(), nil
}

func (d *Defaults) zone() *time.Location {
	if d.Zone == nil {
		return time.UTC
	}
	return d.Zone
}

// clock returns the seconds since midnight.
func (r *reading) clock() int64 {
	h := r.get(hour)
	switch {
	case r.has(hour):
	case r.has(hourFrom1):
		h = r.get(hourFrom1) % 24
	case r.pm:
		h = 12
		fallthrough
	default:
		h += max(r.get(clockHour), r.get(halfHour)) % 12
	}
	return int64(h*3600 + r.get(minute)*60 + r.get(second))
}

// date returns the days since 1970.
func (r *reading) date(d Defaults, clock int64) (int64, error) {
	switch {
	case r.has(year) || r.has(weekYear):
		return r.dateIn(max(r.get(year), r.get(weekYear)))
	case r.has(shortYear) || r.has(shortWeekYear):
		return r.dateIn(1969 + (max(r.get(shortYear), r.get(shortWeekYear))+31)%100)
	}
	dated := r.has(month) || r.has(yearDay) || r.has(week)
	if dated && d.Year != 0 {
		return r.dateIn(d.Year)
	}
	if d.Near.IsZero() {
		return 0, errNoYear
	}
	near := d.Near.In(d.zone())
	_, east := near.Zone()
	if r.has(offset) {
		east = r.offset
	}
	today := (near.Unix() + int64(east) - clock + secondsPerDay/2) / secondsPerDay
	if !dated {
		return today, nil
	}
	best, err := int64(0), errNoSuchDate
	for y := near.Year() - 1; y <= near.Year()+1; y++ {
		days, invalid := r.dateIn(y)
		if invalid == nil && (err != nil || max(days-today, today-days) < max(best-today, today-best)) {
			best, err = days, nil
		}
	}
	if err != nil { // 29 February, with no leap year close by
		return r.dateIn(near.Year() &^ 3)
	}
	return best, nil
}

func (r *reading) dateIn(y int) (int64, error) {
	var days, end int64
	switch {
	case r.has(yearDay) && !r.has(day):
		days, end = monthStart(y, 1)+int64(r.get(yearDay))-1, monthStart(y+1, 1)
	case r.has(week) && !r.has(day):
		dayOfWeek := max(r.get(weekday), 1)
		if r.has(sundayWeekday) {
			dayOfWeek = (r.get(sundayWeekday)+6)%7 + 1
		}
		days, end = firstMonday(y)+int64((r.get(week)-1)*7+dayOfWeek-1), firstMonday(y+1)
	default:
		m, n := max(r.get(month), 1), max(r.get(day), 1)
		days = monthStart(y, m) + int64(n) - 1
		if n <= 28 {
			return days, nil
		}
		end = monthStart(y, m+1)
	}
	if days >= end {
		return 0, errNoSuchDate
	}
	return days, nil
}

var daysBefore = [...]int64{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

// monthStart returns the days from 1970 to the first of month m, which may be 13.
func monthStart(y, m int) int64 {
	const daysTo1970 = 719527 + 97
	leapsThrough := uint(y) + 400 // a whole cycle ahead, to stay positive in year 0
	if m <= 2 {
		leapsThrough--
	}
	leaps := leapsThrough/4 - leapsThrough/100 + leapsThrough/400
	return int64(y)*365 + int64(leaps) + daysBefore[m-1] - daysTo1970
}

// firstMonday returns the start of ISO week 1, which is the week of 4 January.
func firstMonday(y int) int64 {
	fourth := monthStart(y, 1) + 3
	return fourth - (fourth%7+10)%7 // day 0 was a Thursday
}
