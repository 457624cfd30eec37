"""Looking into a topic from outside Kibun."""

from kafka import KafkaConsumer, TopicPartition


def unread_messages(address, topic, group):
    """Count the messages in a topic that lie past the group's committed offsets."""
    with KafkaConsumer(bootstrap_servers=address, group_id=group, enable_auto_commit=False) as consumer:
        partitions = [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic)]
        return sum(end - (consumer.committed(each) or 0) for each, end in consumer.end_offsets(partitions).items())
