const LONGEST_SUBJECT = 99;

export interface Notice {
  subject: string;
  /** Plain text, under 256 KiB. */
  message: string;
}

/** The control plane's SNS topic, for whatever a person should hear of. */
export interface Topic {
  publish(notice: Notice): Promise<void>;
}

/** The SDK's client is loaded on first use, since most runs send no notice. */
export function snsTopic(TopicArn: string, config: object): Topic {
  return {
    async publish({ subject, message }) {
      const { PublishCommand, SNSClient } = await import('./sdk');
      const Subject = subject.replace(/[^ -~]/g, '?').slice(0, LONGEST_SUBJECT);
      await new SNSClient(config).send(new PublishCommand({ TopicArn, Subject, Message: message }));
    },
  };
}
