import { useEmulator } from '../support/emulator';
import './s3/life-cycles';
import './dynamodb/life-cycles';
import './iam/life-cycles';
import './lambda/life-cycles';

// The life cycles of four services share one emulator.
useEmulator();
