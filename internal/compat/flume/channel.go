package flume

import "strings"

// All but the Kafka channel become the journal, which every sink has anyway.
var channelKinds = []kind[func(*channel)]{
	{alias: "memory", class: "channel.MemoryChannel", translate: memoryChannel},
	{alias: "file", class: "channel.file.FileChannel", translate: fileChannel},
	{alias: "spillablememory", class: "channel.SpillableMemoryChannel", translate: spillableChannel},
	{alias: "jdbc", class: "channel.jdbc.JdbcChannel", translate: jdbcChannel},
	{class: "channel.PseudoTxnMemoryChannel", translate: memoryChannel},
	{class: "channel.kafka.KafkaChannel", translate: kafkaChannel},
}

func memoryChannel(c *channel) {
	c.tuning("capacity", "transactionCapacity", "keep-alive", "byteCapacity", "byteCapacityBufferPercentage")
}

func fileChannel(c *channel) {
	c.tuning("capacity", "transactionCapacity", "keep-alive", "checkpointInterval", "maxFileSize", "minimumRequiredSpace",
		"useDualCheckpoints", "backupCheckpointDir", "compressBackupCheckpoint", "fsyncPerTransaction", "fsyncInterval",
		"checkpointOnClose", "use-log-replay-v1", "use-fast-replay")
	if encryption := c.sub("encryption"); len(encryption.keys()) > 0 {
		c.refuse("encryption."+encryption.keys()[0], "the journal is not encrypted; put --data-dir on an encrypted volume, and remove the encryption keys")
		encryption.skip()
	}
	base := c.t.home() + "/.flume/file-channel/"
	c.t.stores = append(c.t.stores, store{
		c.section, c.text("checkpointDir", base+"checkpoint"), strings.Split(c.text("dataDirs", base+"data"), ","),
	})
}

func spillableChannel(c *channel) {
	c.tuning("memoryCapacity", "overflowCapacity", "overflowTimeout", "overflowDeactivationThreshold", "avgEventSize")
	memoryChannel(c)
	fileChannel(c)
}

func jdbcChannel(c *channel) {
	c.skip()
	c.warn("type", "the journal takes the database's place; events that are still in the database stay there, so let Flume drain it first")
}
