package step

import (
	"errors"
	"os"
	"testing"
	"time"
)

func TestLookup(t *testing.T) {
	file := reducerFile(t, "users.csv", "id,name,team\n7,ann,ops\n007,bob,\n")
	newReducer(t, "json", "lookup "+file).feed(`{"id":7,"team":"old"}`, `{"id":"007","team":"own"}`, `{"id":8}`, `{}`).
		expect(`{"id":7,"team":"ops","name":"ann"}`, `{"id":"007","team":"own","name":"bob"}`, `{"id":8}`, `{}`)
	newReducer(t, "lookup {file: "+file+", key: message, column: NAME, fields: [team]}").feed("ann").expect(`{"message":"ann","team":"ops"}`)
	newReducer(t, "json", "lookup "+file).expectNoAllocation(`{"id":7}`, `{"id":8}`)
	reducerRefuses(t, `name the field to look up with "key"`, "lookup "+file)
	reducerRefuses(t, `give "column"`, "lookup {file: "+file+", key: message}")
	reducerRefuses(t, `no column "taem"; did you mean "team"?`, "json", "lookup {file: "+file+", fields: taem}")
	reducerRefuses(t, "no such file", "lookup "+file+".gone")
}

func TestLookupFollowsItsFile(t *testing.T) {
	file := reducerFile(t, "t.csv", "message,v\na,1\n")
	d, now := newReducer(t, "lookup "+file), time.Now()
	after := func(wait time.Duration, want string) {
		t.Helper()
		now = now.Add(wait)
		d.steps[0].(lookupStep).table.get(now)
		d.feed("a").expect(`{"message":"a","v":"` + want + `"}`)
	}
	write := func(content string, age time.Duration) {
		t.Helper()
		if err := errors.Join(os.WriteFile(file, []byte(content), 0o600), os.Chtimes(file, now, now.Add(-age))); err != nil {
			t.Fatal(err)
		}
	}
	write("v,message,extra\n2,a,x\n", time.Hour)
	after(reloadEvery/2, "1") // it is too soon to look
	after(reloadEvery/2, "2")
	write("message,v\na,3\n", -reloadEvery)
	after(reloadEvery, "2") // it may still be being written
	after(reloadEvery, "3")
	for _, broken := range []string{"", "message,v\n", "message,v\na,4\nb", "message,w\na,4\n", "message,v\na,4\na,5\n"} {
		write(broken, time.Hour)
		after(reloadEvery, "3")
	}
	if err := os.Remove(file); err != nil {
		t.Fatal(err)
	}
	after(reloadEvery, "3")
	write("message,v\na,6\n", time.Hour)
	after(reloadEvery, "6")
}
