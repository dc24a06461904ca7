import { CfnDocument } from 'aws-cdk-lib/aws-ssm';
import type { Construct } from 'constructs';
import { DOCUMENT_NAME } from '../../core/remedies/run/payload/protocol.ts';
import { documentContent } from '../document/content.ts';

export function addDocument(scope: Construct): CfnDocument {
  return new CfnDocument(scope, 'RunDocument', {
    name: DOCUMENT_NAME,
    documentType: 'Command',
    targetType: '/AWS::EC2::Instance',
    // The default is to replace the document, which a fixed name does not allow.
    updateMethod: 'NewVersion',
    content: documentContent(),
  });
}
