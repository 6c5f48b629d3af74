import kafkajs, { type GroupMember, type PartitionAssigner } from "kafkajs";
import type { Election } from "../broker.ts";
import type { GroupClient } from "./consume.ts";
import { joinGroup } from "./member.ts";

const { MemberAssignment, MemberMetadata } = kafkajs.AssignerProtocol;
const NAME = "toolnines-leader";

/** The member that is assigned the topic leads. It keeps the lead when others come and go. */
export function elect(client: GroupClient, groupId: string, topic: string): Election {
  let isAssigned = false;
  const isLeader = (): boolean => isAssigned && membership.isAlive();

  const assigner: PartitionAssigner = () => ({
    name: NAME,
    version: 0,
    protocol: ({ topics }) => ({
      name: NAME,
      metadata: MemberMetadata.encode({ version: 0, topics, userData: Buffer.from([isLeader() ? 1 : 0]) }),
    }),
    async assign({ members }) {
      const leader = members.find(leadsNow) ?? members[0];
      return members.map((member) => ({
        memberId: member.memberId,
        memberAssignment: MemberAssignment.encode({
          version: 0,
          assignment: member === leader ? { [topic]: [0] } : {},
          userData: Buffer.alloc(0),
        }),
      }));
    },
  });

  const membership = joinGroup({
    ...client,
    topics: [topic],
    // Heartbeats go out between fetches, so a fetch must end well within the session.
    consumer: { groupId, partitionAssigners: [assigner], maxWaitTimeInMs: Math.round(client.sessionTimeoutMs / 10) },
    run: { eachBatch: async () => undefined },
    onAssigned(topics) {
      isAssigned = topics.includes(topic);
    },
  });
  return { ...membership, isLeader };
}

function leadsNow({ memberMetadata }: GroupMember): boolean {
  return MemberMetadata.decode(memberMetadata)?.userData[0] === 1;
}
